// Blobs: the peaks, over position and scale, of the scale-normalised Hessian determinant.
#pragma once

#include "biokern/gel.hpp"
#include "core/dispatch.hpp"

namespace biokern::gel {

struct Blob {
  double sigma = 0;
  /// The height of a Gaussian spot with the same response; negative for a dark one.
  double height = 0;
  Point place;
};

/// Those from 1.5 of the host image's pixels up, in the pixels of an image that is `pixel` times as fine.
[[nodiscard]] std::vector<Blob> find_blobs(Context& context, const Image<float>& image, double pixel);

namespace gpu {
/// The bright ones of those, for dense pixels on the GPU.
[[nodiscard]] std::vector<Blob> find_blobs(cuda::Gpu& gpu, const float* image, Shape shape, double pixel);
}  // namespace gpu

/// The scale space that both search. Each octave halves the image, and has two more levels than it has peaks on.
namespace octaves {

inline constexpr int kLevels = 3;
inline constexpr Index kLeastSide = 12;

/// In the octave's own pixels.
[[nodiscard]] double sigma_of(int level);
/// What blurs the level before into this one, or the image into the first.
[[nodiscard]] double step_to(int level);

/// A peak of the response.
struct Summit {
  std::uint8_t octave;
  std::uint8_t level;
  bool bright;
  std::uint32_t pixel;
  /// The responses on the level before, its own, and the next.
  std::array<float, 3> responses;
};

/// For an image of `width`, as `find_blobs` gives it.
[[nodiscard]] Blob blob_of(const Summit& summit, Index width, double pixel);

}  // namespace octaves
}  // namespace biokern::gel
