// Means of squares of pixels: down each column of a bin, then across those sums.
#include "core/parallel.hpp"
#include "core/portable.hpp"
#include "ops/scale_space.hpp"

#ifdef BIOKERN_WITH_CUDA
#include "core/dispatch.hpp"
#include "ops/cuda/planes.hpp"
#endif

namespace biokern::ops {
namespace {

/// `Factor` is `factor`, or 0 for any: the usual ones are vectorised.
template <Index Factor>
void add_across(const float* sums, Index factor, std::span<float> out) {
  if (Factor != 0) factor = Factor;
  for (std::size_t x = 0; x < out.size(); ++x) {
    float sum = sums[x * factor];
    for (Index phase = 1; phase < factor; ++phase) sum += sums[x * factor + phase];
    out[x] = sum;
  }
}

template <class T>
void bin_rows(ImageView<const T> image, Index factor, Range rows, Image<float>& result) {
  constexpr std::array kAdders{add_across<0>, add_across<1>, add_across<2>, add_across<3>, add_across<4>};
  const auto share = 1 / static_cast<float>(factor * factor);
  std::vector<float> sums(result.shape().x * factor);
  for (Index y = rows.begin; y < rows.end; ++y) {
    std::transform(image.row(y * factor), image.row(y * factor) + sums.size(), sums.begin(),
                   [share](T value) { return share * static_cast<float>(value); });
    for (Index line = y * factor + 1; line < (y + 1) * factor; ++line) {
      std::transform(sums.begin(), sums.end(), image.row(line), sums.begin(),
                     [share](float sum, T value) { return sum + share * static_cast<float>(value); });
    }
    kAdders.at(factor < std::ssize(kAdders) ? factor : 0)(sums.data(), factor,
                                                          std::span(result.row(y), result.shape().x));
  }
}

template <class T>
Image<float> binned_on_threads(Context& context, ImageView<const T> image, Index factor) {
  Image<float> result(context, {image.shape.x / factor, image.shape.y / factor});
  parallel_for(context, result.shape().y, divide_up<Index>(64, factor),
               [&](Range rows) { bin_rows(image, factor, rows, result); });
  return result;
}

}  // namespace

Image<float> binned(ImageView<const float> image, Index factor) {
  const Shape shape{image.shape.x / factor, image.shape.y / factor};
  Image<float> result(allocate(shape.size() * sizeof(float)), shape);
  bin_rows(image, factor, {0, shape.y}, result);
  return result;
}

Image<float> binned(Context& context, ImageView<const float> image, Index factor) {
#ifdef BIOKERN_WITH_CUDA
  if (image.memory == Memory::device) {
    cuda::Gpu& device = gpu_of(context);
    return cuda::to_result(device, gpu::binned(device, image, factor).data(),
                           {image.shape.x / factor, image.shape.y / factor}, Memory::host);
  }
#endif
  return binned_on_threads(context, image, factor);
}

Image<float> binned(Context& context, const Image<std::uint16_t>& image, Index factor) {
  return binned_on_threads(context, image.view(), factor);
}

}  // namespace biokern::ops
