// Small U-Nets in integers, for volumes and for slices. docs/tumor-model.md describes them and their files.
#pragma once

#include <span>
#include <vector>

#include "core/dispatch.hpp"
#include "tumor/formulas.hpp"

namespace biokern::tumor {

using Activation = std::uint8_t;
inline constexpr int kMostActive = 127;
inline constexpr int kInputs = 4;
/// The tuned back ends make this many output channels at once, from four input channels at a time.
inline constexpr int kBlock = 16;
inline constexpr int kQuad = 4;

/// What happens to the previous layer's output before a layer.
enum class Entry : std::uint8_t {
  keep,
  halve,   ///< The greatest of each 2x2x2 cells. The finer values are kept as a skip.
  expand,  ///< Each cell is added to 2x2x2 cells of the latest skip.
};

/// A convolution over 3x3x3 cells, or 3x3 in a slice, with zeros beyond the grid.
struct Layer {
  Entry entry = Entry::keep;
  Shape grid;
  int inputs = 0;
  int outputs = 0;
  /// For each output. `limit` is the least sum that saturates.
  std::vector<std::int32_t> bias;
  std::vector<std::int32_t> multiplier;
  std::vector<std::int32_t> limit;
  /// As [output][z][y][x][input], from -63 to 63: four products with activations then add up within 16 bits.
  std::vector<std::int8_t> weights;
  /// The same as [block][line][quad][output][4], with zeros where `quads` has rounded up.
  std::vector<std::int8_t> packed;

  /// The rows of three cells that a kernel covers.
  [[nodiscard]] int lines() const { return grid.z > 1 ? 9 : 3; }
  /// The groups of four inputs in such a row, made even.
  [[nodiscard]] int quads() const { return round_up(3 * inputs / kQuad, 2); }
};

inline constexpr int kScaleBits = 22;

/// From a sum with its bias. `limit` keeps the product below 2^30.
BIOKERN_HOST_DEVICE int activate(int sum, int multiplier, int limit) {
  const int bounded = sum < 0 ? 0 : sum > limit ? limit : sum;
  const int value = (bounded * multiplier + (1 << (kScaleBits - 1))) >> kScaleBits;
  return value < kMostActive ? value : kMostActive;
}

/// A weighted sum of a cell's channels, in 1/65536 of a natural logarithm of odds.
struct Head {
  std::int32_t bias = 0;
  std::vector<std::int32_t> weights;
};

BIOKERN_HOST_DEVICE Odds odds_of(const Activation* cell, const std::int32_t* weights, int channels, int bias) {
  int sum = bias;
  for (int i = 0; i < channels; ++i) sum += cell[i] * weights[i];
  sum >>= 8;
  return static_cast<Odds>(sum < -kMostOdds ? -kMostOdds : sum > kMostOdds ? kMostOdds : sum);
}

struct Network {
  Shape grid;
  std::vector<Layer> layers;
  /// On the last layer: that a cell is in the lesion, if there is one.
  Head outline;
  /// On the mean of the layer `deepest`: that there is a lesion.
  Head presence;
  std::size_t deepest = 0;

  [[nodiscard]] Index deep_size() const { return layers[deepest].grid.size() * layers[deepest].outputs; }
  [[nodiscard]] double multiplications() const;
  [[nodiscard]] Work work(Index views) const { return {static_cast<double>(views) * multiplications() / 8e10}; }
};

/// The one for volumes, or for slices.
[[nodiscard]] const Network& network(bool volume);
/// One of the first design, which has also learned that a head, a limb or an organ is not the lesion within it.
[[nodiscard]] const Network& large_network();

/// For each view in turn.
struct Answers {
  std::vector<Odds> odds;
  /// The layer `deepest`, as [cell][channel].
  std::vector<Activation> deep;

  friend bool operator==(const Answers&, const Answers&) = default;
};

/// `inputs` is [view][cell][kInputs], none above kMostActive. Every back end gives the same answers.
[[nodiscard]] Answers infer(Context& context, const Network& network, std::span<const Activation> inputs);

/// The log odds that one view holds a lesion.
[[nodiscard]] double presence_of(const Network& network, const Answers& answers, Index view);

namespace reference {
[[nodiscard]] Answers infer(const Network& network, std::span<const Activation> inputs);
}

namespace cpu {
[[nodiscard]] Answers infer(Context& context, const Network& network, std::span<const Activation> inputs);
}

namespace gpu {
[[nodiscard]] Answers infer(cuda::Gpu& gpu, const Network& network, std::span<const Activation> inputs,
                            Memory where = Memory::host);
}

}  // namespace biokern::tumor
