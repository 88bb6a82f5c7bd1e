#include "gel/compare/pattern.hpp"

#include <Eigen/Core>

#include "core/quantile.hpp"
#include "gel/compare/warping.hpp"
#include "ops/scale_space.hpp"

namespace biokern::gel {
namespace {

Eigen::Map<Eigen::ArrayXf> array_of(Image<float>& image) { return {image.data(), image.size()}; }

Index sketch_factor(Shape shape) {
  return std::clamp<Index>(std::max(shape.x, shape.y) / 60, 1,
                           std::max<Index>(1, std::min(shape.x, shape.y) / kLeastSide));
}

}  // namespace

Pattern::Pattern(Context& context, Image<float> binned, Index binning) : factor(binning) {
  Image<float> present(context, binned.shape());
  array_of(present) = array_of(binned).isNaN().select(0, Eigen::ArrayXf::Ones(binned.size()));
  const bool whole = array_of(present).minCoeff() == 1;
  if (!whole) array_of(binned) = array_of(binned).isNaN().select(0, array_of(binned));
  const auto mean_within = [&](double sigma) {
    Image<float> mean = ops::blurred(context, binned, sigma);
    if (whole) return mean;
    Image<float> weight = ops::blurred(context, present, sigma);
    array_of(mean) /= array_of(weight).max(1e-6F);
    return mean;
  };
  values = mean_within(1);
  Image<float> ground = mean_within(4);
  auto pattern = array_of(values);
  pattern = (pattern - array_of(ground)) * array_of(present);
  const float greatest = pattern.abs().maxCoeff();
  // What is left of a flat image is rounding.
  if (!(greatest > 1e-5F * array_of(ground).abs().maxCoeff())) {
    pattern.setZero();
    return;
  }
  std::vector<float> sizes{0};
  for (Index i = 0; i < values.size(); i += 1 + 2 * (values.size() >> 13)) {
    if (present[i] > 0) sizes.push_back(std::abs(values[i]) / greatest);
  }
  // The root of a value, but a straight line through the noise.
  const float knee = std::max(2 * quantile(sizes, 0.5), 1e-3F);
  pattern /= greatest;
  // Eigen's own root is approximate, and differs between processors.
  for (float& value : values) value /= std::sqrt(std::abs(value) + knee);
  pattern /= std::sqrt(pattern.square().sum() / array_of(present).sum());
}

Image<float> Pattern::view_of(Context& context, const Pattern& other, const Warp& warp, Index margin) const {
  const Shape shape{values.shape().x + 2 * margin, values.shape().y + 2 * margin};
  return WarpedView(other.values, warp, shape, 0, factor, margin).image(context);
}

double correlation(ImageView<const float> a, const Image<float>& b, Index left, Index top) {
  using Four = Eigen::Array4f;
  Four both = Four::Zero();
  Four first = Four::Zero();
  Four second = Four::Zero();
  const auto add = [&](const Four& p, const Four& q) {
    both += p * q;
    first += p * p;
    second += q * q;
  };
  for (Index y = 0; y < a.shape.y; ++y) {
    const float* p = a.row(y);
    const float* q = &b(left, top + y);
    Index x = 0;
    for (; x + 4 <= a.shape.x; x += 4) add(Four::Map(p + x), Four::Map(q + x));
    for (; x < a.shape.x; ++x) add({p[x], 0, 0, 0}, {q[x], 0, 0, 0});
  }
  return both.sum() / std::sqrt(double{first.sum()} * second.sum() + 1e-60);
}

Pattern sketch_of(Context& context, ImageView<const float> image) {
  return {context, ops::binned(context, image, sketch_factor(image.shape)), sketch_factor(image.shape)};
}

Scales::Scales(Shape shape, double spot_sigma)
    : finest(std::clamp<Index>(std::llround(spot_sigma / 1.5), 1, sketch_factor(shape))),
      coarsest(sketch_factor(shape) / finest * finest) {}

Pyramid::Pyramid(Context& context, Shape extent, Image<float> base, Scales scales) : shape(extent) {
  if (std::min(shape.x, shape.y) < std::max(kLeastSide, 4 * scales.coarsest)) return;
  for (Index ratio = scales.coarsest / scales.finest; ratio > 1; ratio /= 2)
    levels.emplace_back(context, ops::binned(base, ratio), ratio * scales.finest);
  levels.emplace_back(context, std::move(base), scales.finest);
}

Pyramid::Pyramid(Context& context, ImageView<const float> image, Scales scales)
    : Pyramid(context, image.shape, ops::binned(context, image, scales.finest), scales) {}

}  // namespace biokern::gel
