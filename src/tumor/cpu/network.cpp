// The network, row by row on threads.
#include "tumor/network.hpp"

#include <cstring>

#include "core/parallel.hpp"
#include "tumor/cpu/convolution.hpp"

namespace biokern::tumor {
namespace {

/// Multiplications that are worth a thread.
constexpr Index kGrain = 1 << 21;

/// Cells with adjacent channels, inside a border of zeros.
class Values {
 public:
  Values(Context& context, Shape cells, int depth)
      : grid(cells),
        channels(depth),
        row_stride((cells.x + 2) * depth),
        slice_stride((cells.y + 2) * row_stride),
        first_((cells.z > 1 ? slice_stride : 0) + row_stride + depth),
        data_(context, {(cells.z > 1 ? cells.z + 2 : 1) * slice_stride + kQuad}) {
    std::ranges::fill(data_, 0);
  }

  [[nodiscard]] Index rows() const { return grid.y * grid.z; }
  [[nodiscard]] Activation* row(Index y, Index z) { return &data_[first_ + z * slice_stride + y * row_stride]; }
  [[nodiscard]] Activation* row(Index number) { return row(number % grid.y, number / grid.y); }
  [[nodiscard]] const Activation* corner(Index number) { return row(number) - first_; }

  Shape grid;
  Index channels;
  Index row_stride;
  Index slice_stride;

 private:
  Index first_;
  Image<Activation> data_;
};

/// For channels in whole blocks, which the compiler turns into one vector each.
template <class Combine>
void combine(Activation* __restrict into, const Activation* __restrict from, Index channels, Combine both) {
  for (Index block = 0; block < channels; block += kBlock) {
    for (Index i = 0; i < kBlock; ++i) into[block + i] = both(into[block + i], from[block + i]);
  }
}

Values halved(Context& context, Values& fine, Shape grid) {
  const Index channels = fine.channels;
  Values coarse(context, grid, static_cast<int>(channels));
  for (Index row = 0; row < fine.rows(); ++row) {
    Activation* into = coarse.row(row % fine.grid.y / 2, row / fine.grid.y / 2);
    const Activation* from = fine.row(row);
    for (Index x = 0; x < 2 * grid.x; ++x) {
      combine(into + x / 2 * channels, from + x * channels, channels,
              [](Activation a, Activation b) { return std::max(a, b); });
    }
  }
  return coarse;
}

Values expanded(Values& coarse, Values skip) {
  const Index channels = skip.channels;
  const Shape grid = skip.grid;
  for (Index row = 0; row < skip.rows(); ++row) {
    Activation* into = skip.row(row);
    const Activation* from = coarse.row(row % grid.y / 2, row / grid.y / 2);
    for (Index x = 0; x < grid.x; ++x) {
      combine(into + x * channels, from + x / 2 * channels, channels, [](Activation a, Activation b) {
        return std::min(static_cast<Activation>(a + b), Activation{kMostActive});
      });
    }
  }
  return skip;
}

Values convolved(Context& context, Values& in, const Layer& layer, ConvolveRow convolve) {
  Values out(context, in.grid, layer.outputs);
  parallel_for(context, in.rows(), kGrain / (in.grid.x * std::ssize(layer.weights)) + 1, [&](Range rows) {
    for (Index row = rows.begin; row < rows.end; ++row)
      convolve(layer, in.corner(row), in.row_stride, in.slice_stride, out.row(row));
  });
  return out;
}

}  // namespace

Answers cpu::infer(Context& context, const Network& network, std::span<const Activation> inputs) {
  const ConvolveRow convolve = row_convolution();
  const Shape grid = network.grid;
  const Index views = std::ssize(inputs) / (grid.size() * kInputs);
  Answers answers{std::vector<Odds>(views * grid.size()), std::vector<Activation>(views * network.deep_size())};
  const Activation* next_input = inputs.data();
  Activation* next_deep = answers.deep.data();
  Odds* next_odds = answers.odds.data();
  for (Index view = 0; view < views; ++view) {
    Values values(context, grid, kInputs);
    for (Index row = 0; row < values.rows(); ++row, next_input += grid.x * kInputs)
      std::copy_n(next_input, grid.x * kInputs, values.row(row));
    std::vector<Values> skips;
    for (const Layer& layer : network.layers) {
      if (layer.entry == Entry::halve) {
        skips.push_back(std::move(values));
        values = halved(context, skips.back(), layer.grid);
      } else if (layer.entry == Entry::expand) {
        values = expanded(values, std::move(skips.back()));
        skips.pop_back();
      }
      values = convolved(context, values, layer, convolve);
      if (&layer != &network.layers[network.deepest]) continue;
      for (Index row = 0; row < values.rows(); ++row)
        next_deep = std::copy_n(values.row(row), values.grid.x * values.channels, next_deep);
    }
    const Head& head = network.outline;
    const int channels = network.layers.back().outputs;
    for (Index row = 0; row < values.rows(); ++row) {
      const Activation* cells = values.row(row);
      for (Index x = 0; x < grid.x; ++x)
        *next_odds++ = odds_of(cells + x * channels, head.weights.data(), channels, head.bias);
    }
  }
  return answers;
}

}  // namespace biokern::tumor
