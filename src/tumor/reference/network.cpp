// The network, one cell at a time:
//
//   out(p, o) = activate(bias(o) + sum over steps d and channels i of weight(o, d, i) * in(p + d, i))
#include "tumor/network.hpp"

#include <numeric>

#include "maxflow/neighbours.hpp"

namespace biokern::tumor {
namespace {

using maxflow::for_each_node;

struct Values {
  Values(Shape cells, int depth) : grid(cells), channels(depth), data(cells.size() * depth) {}

  [[nodiscard]] Activation* at(Index x, Index y, Index z) { return &data[((z * grid.y + y) * grid.x + x) * channels]; }

  Shape grid;
  int channels;
  std::vector<Activation> data;
};

Values halved(Values& fine, Shape grid) {
  Values coarse(grid, fine.channels);
  for_each_node(Box::whole(fine.grid), [&](Index x, Index y, Index z) {
    Activation* greatest = coarse.at(x / 2, y / 2, z / 2);
    for (int i = 0; i < fine.channels; ++i) greatest[i] = std::max(greatest[i], fine.at(x, y, z)[i]);
  });
  return coarse;
}

Values expanded(Values& coarse, Values skip) {
  for_each_node(Box::whole(skip.grid), [&](Index x, Index y, Index z) {
    Activation* sum = skip.at(x, y, z);
    for (int i = 0; i < skip.channels; ++i)
      sum[i] = static_cast<Activation>(std::min(sum[i] + coarse.at(x / 2, y / 2, z / 2)[i], kMostActive));
  });
  return skip;
}

Values convolved(Values& in, const Layer& layer) {
  Values out(in.grid, layer.outputs);
  const Box whole = Box::whole(in.grid);
  const Index reach = in.grid.z > 1 ? 1 : 0;
  const std::vector<std::int16_t> weights(layer.weights.begin(), layer.weights.end());
  std::vector<std::int16_t> around(weights.size() / layer.outputs);
  for_each_node(whole, [&](Index x, Index y, Index z) {
    auto next = around.begin();
    for_each_node({{x - 1, x + 2}, {y - 1, y + 2}, {z - reach, z + reach + 1}}, [&](Index i, Index j, Index k) {
      const bool inside = whole.x.contains(i) && whole.y.contains(j) && whole.z.contains(k);
      next = inside ? std::copy_n(in.at(i, j, k), in.channels, next) : std::fill_n(next, in.channels, 0);
    });
    for (int o = 0; o < layer.outputs; ++o) {
      const int sum = std::inner_product(around.begin(), around.end(), &weights[o * around.size()], layer.bias[o]);
      out.at(x, y, z)[o] = static_cast<Activation>(activate(sum, layer.multiplier[o], layer.limit[o]));
    }
  });
  return out;
}

}  // namespace

Answers reference::infer(const Network& network, std::span<const Activation> inputs) {
  Answers answers;
  while (!inputs.empty()) {
    Values values(network.grid, kInputs);
    std::ranges::copy(inputs.first(values.data.size()), values.data.begin());
    inputs = inputs.subspan(values.data.size());
    std::vector<Values> skips;
    for (const Layer& layer : network.layers) {
      if (layer.entry == Entry::halve) {
        values = halved(skips.emplace_back(values), layer.grid);
      } else if (layer.entry == Entry::expand) {
        values = expanded(values, skips.back());
        skips.pop_back();
      }
      values = convolved(values, layer);
      if (&layer == &network.layers[network.deepest])
        answers.deep.insert(answers.deep.end(), values.data.begin(), values.data.end());
    }
    const Head& head = network.outline;
    for_each_node(Box::whole(network.grid), [&](Index x, Index y, Index z) {
      answers.odds.push_back(odds_of(values.at(x, y, z), head.weights.data(), values.channels, head.bias));
    });
  }
  return answers;
}

}  // namespace biokern::tumor
