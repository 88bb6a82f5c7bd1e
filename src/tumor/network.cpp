#include "tumor/network.hpp"

#include <cstring>

#include "core/fail.hpp"

namespace biokern::embedded {
std::string_view volume_network();
std::string_view large_network();
std::string_view slice_network();
}  // namespace biokern::embedded

namespace biokern::tumor {
namespace {

constexpr std::string_view kSignature{"biokern.network/1\0\0\0", 20};

template <class T>
std::vector<T> take(std::string_view& bytes, int count) {
  std::vector<T> values(count);
  if (bytes.size() < count * sizeof(T)) fail("the tumour network that was built in is cut short");
  bytes.copy(reinterpret_cast<char*>(values.data()), count * sizeof(T));
  bytes.remove_prefix(count * sizeof(T));
  return values;
}

int take_number(std::string_view& bytes) { return take<std::int32_t>(bytes, 1)[0]; }

void pack(Layer& layer) {
  const Index lines = layer.lines();
  const Index quads = layer.quads();
  const Index used = 3 * layer.inputs / kQuad;
  layer.packed.resize(layer.outputs * lines * quads * kQuad);
  const std::int8_t* next = layer.weights.data();
  for (Index output = 0; output < layer.outputs; ++output) {
    for (Index line = 0; line < lines; ++line) {
      for (Index quad = 0; quad < used; ++quad, next += kQuad) {
        const Index row = (output / kBlock * lines + line) * quads + quad;
        std::memcpy(&layer.packed[(row * kBlock + output % kBlock) * kQuad], next, kQuad);
      }
    }
  }
}

Layer take_layer(std::string_view& bytes, Shape before) {
  Layer layer{static_cast<Entry>(take_number(bytes)), before, take_number(bytes), take_number(bytes)};
  const auto scaled = [&](Index size) { return size == 1 ? 1 : layer.entry == Entry::halve ? size / 2 : size * 2; };
  if (layer.entry != Entry::keep) layer.grid = {scaled(before.x), scaled(before.y), scaled(before.z)};
  layer.bias = take<std::int32_t>(bytes, layer.outputs);
  layer.multiplier = take<std::int32_t>(bytes, layer.outputs);
  for (const int multiplier : layer.multiplier) layer.limit.push_back(divide_up(kMostActive << kScaleBits, multiplier));
  layer.weights = take<std::int8_t>(bytes, layer.outputs * layer.lines() * 3 * layer.inputs);
  pack(layer);
  return layer;
}

Network parse(std::string_view bytes) {
  if (!bytes.starts_with(kSignature)) fail("the tumour network that was built in has an unknown format");
  bytes.remove_prefix(kSignature.size());
  Network parsed{{take_number(bytes), take_number(bytes), take_number(bytes)}};
  const int count = take_number(bytes);
  parsed.deepest = take_number(bytes);
  for (int i = 0; i < count; ++i)
    parsed.layers.push_back(take_layer(bytes, i == 0 ? parsed.grid : parsed.layers.back().grid));
  parsed.outline = {take_number(bytes), take<std::int32_t>(bytes, parsed.layers.back().outputs)};
  parsed.presence = {take_number(bytes), take<std::int32_t>(bytes, parsed.layers[parsed.deepest].outputs)};
  return parsed;
}

}  // namespace

double Network::multiplications() const {
  double sum = 0;
  for (const Layer& layer : layers) sum += static_cast<double>(layer.grid.size() * std::ssize(layer.weights));
  return sum;
}

const Network& network(bool volume) {
  if (volume) {
    static const Network for_volumes = parse(embedded::volume_network());
    return for_volumes;
  }
  static const Network for_slices = parse(embedded::slice_network());
  return for_slices;
}

const Network& large_network() {
  static const Network parsed = parse(embedded::large_network());
  return parsed;
}

Answers infer(Context& context, const Network& network, std::span<const Activation> inputs) {
  const Index views = std::ssize(inputs) / (network.grid.size() * kInputs);
  return dispatch(
      context, network.work(views), [&] { return reference::infer(network, inputs); },
      [&] { return cpu::infer(context, network, inputs); },
      [&](auto& gpu) { return gpu::infer(gpu, network, inputs); });
}

double presence_of(const Network& network, const Answers& answers, Index view) {
  const std::vector<std::int32_t>& weights = network.presence.weights;
  const Activation* values = answers.deep.data() + view * network.deep_size();
  const Index cells = network.layers[network.deepest].grid.size();
  std::int64_t sum = 0;
  for (Index cell = 0; cell < cells; ++cell) {
    for (const std::int64_t weight : weights) sum += weight * *values++;
  }
  return (network.presence.bias + static_cast<double>(sum) / static_cast<double>(cells)) / 65536;
}

}  // namespace biokern::tumor
