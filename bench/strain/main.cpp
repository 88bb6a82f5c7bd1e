// The paper's table, and the default method on a real pair.
#include <fmt/core.h>

#include "biokern/io.hpp"
#include "biokern/io/strain.hpp"
#include "biokern/simulate/rf.hpp"
#include "harness/bench.hpp"
#include "harness/place.hpp"
#include "strain/literal.hpp"

namespace biokern::bench {
namespace {

/// The share of the valid nodes of `result` whose `field` lies within `tolerance` of `other`.
double share_within(const strain::Result& result, const Image<float>& field, const Image<float>& other,
                    double tolerance) {
  double valid = 0;
  double close = 0;
  for (Index i = 0; i < field.size(); ++i) {
    valid += result.valid[i];
    close += std::abs(field[i] - other[i]) <= tolerance ? result.valid[i] : 0;
  }
  return close / valid;
}

/// Rows for one back end. On the GPU, for frames in ordinary memory and for frames that are already there.
void add_rows(Comparison& table, Contender& contender, ImageView<const float> frames, const strain::Options& options,
              const strain::Result& expected) {
  strain::Result result;
  const auto time = [&](const std::string& name, ImageView<const float> input, double bytes_per_second) {
    const Measurement taken =
        measure([&] { result = track(contender.context, input.slice(0), input.slice(1), options); });
    const double agreeing = std::min(share_within(expected, expected.axial, result.axial, 1e-3),
                                     share_within(expected, expected.lateral, result.lateral, 1e-3));
    require(agreeing >= 0.999, fmt::format("{} agrees on {:.4f} of the nodes", name, agreeing));
    table.add(
        name, taken,
        {.floor_seconds = static_cast<double>(frames.shape.size()) * sizeof(float) / bytes_per_second,
         .remark = fmt::format("{:.3g} pairs/s; {:.2f}% of nodes within 0.001", 1 / taken.seconds, 100 * agreeing)});
  };
  if (!contender.is_gpu()) {
    time(contender.name, frames, contender.bytes_per_second());
    return;
  }
  time("cuda, host to host", frames, kBusBytesPerSecond);
  time("cuda, frames on the GPU", placed_in(Memory::device, contender.context, frames), kDeviceBytesPerSecond);
}

void add_match_template(Comparison& table, Context& context, ImageView<const float> frames,
                        const strain::Result& expected) {
  Image<float> nodes({2, expected.valid.size()});
  for (Index i = 0; i < expected.valid.size(); ++i) {
    nodes(0, i) = static_cast<float>(expected.samples[i / std::ssize(expected.lines)]);
    nodes(1, i) = static_cast<float>(expected.lines[i % std::ssize(expected.lines)]);
  }
  io::write(context, scratch("frames.npy"), io::as_array(Image<float>::copy_of(frames)));
  io::write(context, scratch("nodes.npy"), io::as_array(nodes));
  const auto taken =
      measure_python("strain/match_template.py", {scratch("frames.npy"), scratch("nodes.npy"), scratch("lags.npy")});
  if (!taken) return;
  require(share_within(expected, expected.axial, io::read(context, scratch("lags.npy")).image<float>(), 0.6) > 0.99,
          "OpenCV's whole lags");
  table.add("OpenCV matchTemplate, integer search alone", *taken);
}

void paper_table() {
  Context context({Backend::cpu});
  const Image<float> phantom = simulate::rf(context, {.compression = 0.002, .lateral_shift = 0.3});
  for (const Index rows : {50, 100, 150, 200, 250, 300}) {
    const Index step = (phantom.shape().y - 61) / (rows - 1);
    const auto frames = phantom.view().crop({{0, 256}, {0, 61 + (rows - 1) * step}, {0, 2}});
    const strain::Options options{.method = Method::paper, .step = {static_cast<double>(step), 5}};
    const strain::Result expected = track(context, frames.slice(0), frames.slice(1), options);
    Comparison table(fmt::format("The paper's method, {}x{} nodes", expected.lines.size(), expected.samples.size()));
    const bool is_largest = rows == 300;
    std::vector<Contender> all = contenders(is_largest);
    if (!all.empty() && !all.front().is_gpu()) {
      Image<float> literal;
      table.add("literal, vectorised",
                measure([&] { literal = literal_axial(frames.slice(0), frames.slice(1), expected); }));
      require(share_within(expected, expected.axial, literal, 1e-3) >= 0.999, "the literal computation");
      if (is_largest) add_match_template(table, context, frames, expected);
    }
    for (Contender& contender : all) add_rows(table, contender, frames, options, expected);
  }
}

void streaming() {
  Context context({Backend::cpu});
  const Image<float> frames = simulate::rf(context);
  Comparison table("A stream of 2078x256 frames");
  for (Contender& contender : contenders(false)) {
    strain::Stream stream(contender.context, frames.view().slice(0).shape);
    Index pushed = 0;
    stream.push(frames.view().slice(pushed++));
    const Measurement taken = measure([&] { stream.push(frames.view().slice(pushed++ % 2)); });
    table.add(contender.name, taken, {.remark = fmt::format("{:.3g} pairs/s", 1 / taken.seconds)});
  }
}

void real_pair() {
  const auto pre = real_data("strain/phantom_large_pre.mat");
  const auto post = real_data("strain/phantom_large_post.mat");
  if (pre.empty() || post.empty()) return;
  Context context({Backend::cpu});
  const Image<float> first = io::read_rf(context, pre).frames;
  Image<float> frames({first.shape().x, first.shape().y, 2});
  std::ranges::copy(io::read_rf(context, post).frames, std::ranges::copy(first, frames.begin()).out);
  const strain::Result expected = strain::track(context, frames.view().slice(0), frames.view().slice(1));
  Comparison table("The default method, 2076x508 phantom pair, step 20x4");
  for (Contender& contender : contenders(false)) add_rows(table, contender, frames, {}, expected);
  table.add("whole command, with its report", measure_command({executable(), "strain", pre, post, "--sampling-rate",
                                                               "40e6", "--pitch", "0.0757", "-o", scratch("out")}));
}

const Benchmark paper("paper", paper_table);
const Benchmark best("default", real_pair);
const Benchmark stream("streaming", streaming);

}  // namespace
}  // namespace biokern::bench
