#include "gel/scale_space.hpp"

#include <cmath>

#include "core/portable.hpp"

namespace biokern::gel {

Image<float> binned(ImageView<const float> image, Index factor) {
  Image<float> result({image.shape.x / factor, image.shape.y / factor});
  const auto share = 1 / static_cast<float>(factor * factor);
  for (Index y = 0; y < result.shape().y * factor; ++y) {
    float* out = result.row(y / factor);
    for (Index phase = 0; phase < factor; ++phase) {
      for (Index x = 0; x < result.shape().x; ++x) out[x] += share * image(x * factor + phase, y);
    }
  }
  return result;
}

Image<float> blurred(const Image<float>& image, double sigma) {
  const auto [width, height, depth] = image.shape();
  const auto reach = static_cast<Index>(std::ceil(3 * sigma));
  std::vector<float> taps;
  float sum = 0;
  for (Index i = -reach; i <= reach; ++i)
    sum += taps.emplace_back(std::exp(-0.5 * static_cast<double>(i * i) / (sigma * sigma)));
  Image<float> result(image.shape());
  std::vector<float> line(width + 2 * reach);
  const auto accumulate = [count = width](float* __restrict out, const float* __restrict in, float tap) {
    for (Index x = 0; x < count; ++x) out[x] += tap * in[x];
  };
  for (Index y = 0; y < height; ++y) {
    std::ranges::fill(line, 0.F);
    for (Index i = 0; i <= 2 * reach; ++i)
      accumulate(&line[reach], image.row(reflect(y + i - reach, height)), taps[i] / sum);
    for (Index i = 1; i <= reach; ++i) {
      line[reach - i] = line[reach + reflect(-i, width)];
      line[reach + width - 1 + i] = line[reach + reflect(width - 1 + i, width)];
    }
    for (Index i = 0; i <= 2 * reach; ++i) accumulate(result.row(y), &line[i], taps[i] / sum);
  }
  return result;
}

}  // namespace biokern::gel
