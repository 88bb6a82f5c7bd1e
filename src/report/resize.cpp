// Resizing pictures, with Catmull and Rom's cubic along one axis and then the other.
#include <cmath>

#include "report/picture.hpp"

namespace biokern::report {
namespace {

/// For each pixel of an axis, the weights of `taps` neighbouring pixels of the source.
struct Filter {
  Index taps;
  std::vector<Index> firsts;
  std::vector<float> weights;

  Filter(Index from, Index to) : firsts(to) {
    const double ratio = static_cast<double>(from) / static_cast<double>(to);
    const double width = std::max(ratio, 1.0);
    taps = std::min(from, static_cast<Index>(std::ceil(4 * width)));
    weights.resize(taps * to);
    for (Index i = 0; i < to; ++i) {
      const double middle = (static_cast<double>(i) + 0.5) * ratio - 0.5;
      firsts[i] = std::clamp<Index>(static_cast<Index>(std::floor(middle - 2 * width)) + 1, 0, from - taps);
      const std::span own = std::span(weights).subspan(i * taps, taps);
      float sum = 0;
      for (Index k = 0; k < taps; ++k) {
        const double t = std::min(std::abs(static_cast<double>(firsts[i] + k) - middle) / width, 2.0);
        sum += own[k] = static_cast<float>(t < 1 ? 1 + t * t * (1.5 * t - 2.5) : (1 - t) * (t - 2) * (t - 2) / 2);
      }
      for (float& weight : own) weight /= sum;
    }
  }
};

std::uint8_t to_level(float value) { return static_cast<std::uint8_t>(std::clamp(static_cast<int>(value), 0, 255)); }

template <class Pixel>
Image<Pixel> with_height(ImageView<const Pixel> source, Index height) {
  if (source.shape.y == height) return Image<Pixel>::copy_of(source);
  const Filter filter(source.shape.y, height);
  Image<Pixel> result({source.shape.x, height});
  std::vector<float> sums(source.shape.x * sizeof(Pixel));
  for (Index y = 0; y < height; ++y) {
    std::ranges::fill(sums, 0.5F);
    for (Index k = 0; k < filter.taps; ++k) {
      std::transform(sums.begin(), sums.end(), reinterpret_cast<const std::uint8_t*>(source.row(filter.firsts[y] + k)),
                     sums.begin(), [weight = filter.weights[y * filter.taps + k]](float sum, std::uint8_t level) {
                       return sum + weight * static_cast<float>(level);
                     });
    }
    std::ranges::transform(sums, reinterpret_cast<std::uint8_t*>(result.row(y)), to_level);
  }
  return result;
}

template <class Pixel>
Image<Pixel> transposed(const Image<Pixel>& source) {
  constexpr Index kBand = 16;
  const Shape shape = source.shape();
  Image<Pixel> result({shape.y, shape.x});
  for (Index top = 0; top < shape.y; top += kBand) {
    const Pixel* from = source.row(top);
    const Index rows = std::min(kBand, shape.y - top);
    for (Index x = 0; x < shape.x; ++x) {
      Pixel* to = result.row(x) + top;
      for (Index y = 0; y < rows; ++y) to[y] = from[y * shape.x + x];
    }
  }
  return result;
}

/// Filtering whole rows vectorises, so the width is changed on the transposed picture, while that has fewest rows.
template <class Pixel>
Image<Pixel> resized(ImageView<const Pixel> source, Index width, Index height) {
  Image<Pixel> low = with_height(source, std::min(height, source.shape.y));
  if (width != source.shape.x) low = transposed(with_height<Pixel>(transposed(low), width));
  return height <= source.shape.y ? std::move(low) : with_height<Pixel>(low, height);
}

}  // namespace

Picture resize(ImageView<const Rgb> picture, Index width, Index height) { return resized(picture, width, height); }

Picture resize(ImageView<const std::uint8_t> grey, Index width, Index height) {
  Picture picture({width, height});
  std::ranges::transform(resized(grey, width, height), picture.begin(),
                         [](std::uint8_t level) { return Rgb{level, level, level}; });
  return picture;
}

}  // namespace biokern::report
