// The back ends of tumour segmentation: passes over a box. Tables and hints are in host memory; planes stay on the
// device.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "core/dispatch.hpp"
#include "tumor/formulas.hpp"

namespace biokern::tumor {

struct Census {
  /// The range of the blurred intensities.
  float low = 0;
  float high = 0;
  /// For each Sample, the voxels at each level.
  std::vector<std::uint32_t> counts = std::vector<std::uint32_t>(std::size_t{kSamples} * kLevels);
};

/// `survey` comes first; the builder keeps its levels.
class Builder {
 public:
  Builder() = default;
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  virtual ~Builder() = default;

  /// Blurs along x, y and z, turns the result into levels, and counts them.
  [[nodiscard]] virtual Census survey(ImageView<const float> pixels, const std::array<Taps, 3>& taps,
                                      const Image<Hint>& hints) = 0;
  /// The sums of squared contrasts between neighbours along x, y and z.
  [[nodiscard]] virtual std::array<std::uint64_t, 3> roughness(Window window) = 0;
  /// The edges along `offset`, from a table of capacities by contrast.
  [[nodiscard]] virtual Image<Capacity> edges(maxflow::Offset offset, Window window,
                                              std::span<const Capacity> table) = 0;
  [[nodiscard]] virtual Image<Capacity> terminals(const Image<Hint>& hints, const RegionTerm& term) = 0;
};

namespace reference {
[[nodiscard]] std::unique_ptr<Builder> make_builder();
}

namespace cpu {
[[nodiscard]] std::unique_ptr<Builder> make_builder(Context& context);
}

namespace gpu {
[[nodiscard]] std::unique_ptr<Builder> make_builder(cuda::Gpu& gpu);
}

}  // namespace biokern::tumor
