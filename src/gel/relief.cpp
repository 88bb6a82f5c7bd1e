#include "gel/relief.hpp"

#include <numeric>

#include "ops/scale_space.hpp"

namespace biokern::gel {
namespace {

constexpr int kReach = 7;
constexpr int kSide = 2 * kReach + 1;

/// A Gaussian and its first two derivatives along one axis, on every `step`-th pixel from `first`.
struct Kernel {
  Kernel(double place, double sigma, Index binning) {
    const auto factor = static_cast<double>(binning);
    const double centre = (place + 0.5) / factor - 0.5;
    sigma = std::max(sigma / factor, 0.8);
    step = static_cast<Index>(std::ceil(3 * sigma / kReach));
    first = std::llround(centre) - kReach * step;
    std::array<float, kSide> offsets{};
    float total = 0;
    float square = 0;
    for (int i = 0; i < kSide; ++i) {
      offsets[i] = static_cast<float>((static_cast<double>(first + i * step) - centre) / sigma);
      total += weights[0][i] = std::exp(-offsets[i] * offsets[i] / 2);
      square += weights[0][i] * offsets[i] * offsets[i];
    }
    for (int i = 0; i < kSide; ++i) {
      weights[0][i] /= total;
      weights[1][i] = weights[0][i] * offsets[i];
      weights[2][i] = weights[0][i] * (offsets[i] * offsets[i] - square / total);
    }
  }

  Index first;
  Index step;
  std::array<std::array<float, kSide>, 3> weights{};
};

}  // namespace

Relief::Relief(Context& context, const Plan& plan)
    : factor_(std::max<Index>(1, static_cast<Index>(plan.spot_sigma / 2))),
      sign_(plan.polarity == Polarity::dark ? -1 : 1),
      values_(ops::binned(context, plan.image, factor_)) {}

Bend Relief::at(Point place, double sigma) const {
  const Kernel across(place.x, sigma, factor_);
  const Kernel down(place.y, sigma, factor_);
  const auto [width, height, slices] = values_.shape();
  const float origin =
      values_(reflect(across.first + kReach * across.step, width), reflect(down.first + kReach * down.step, height));
  std::array<Index, kSide> columns{};
  for (int i = 0; i < kSide; ++i) columns[i] = reflect(across.first + i * across.step, width);
  std::array<std::array<float, kSide>, 3> sums{};
  for (int k = 0; k < kSide; ++k) {
    const float* row = values_.row(reflect(down.first + k * down.step, height));
    for (int i = 0; i < kSide; ++i) {
      for (int order = 0; order < 3; ++order) sums[order][i] += down.weights[order][k] * (row[columns[i]] - origin);
    }
  }
  const auto derivative = [&](int x_order, int y_order) {
    return sign_ * std::inner_product(sums[y_order].begin(), sums[y_order].end(), across.weights[x_order].begin(), 0.0);
  };
  return {sign_ * origin + derivative(0, 0), -derivative(2, 0), -derivative(1, 1), -derivative(0, 2)};
}

std::vector<Blob> Relief::large_blobs(double spot_sigma) const {
  const Index ratio = std::max<Index>(1, std::llround(0.75 * spot_sigma / static_cast<double>(factor_)));
  std::vector<Blob> blobs = find_blobs(ops::binned(values_, ratio), static_cast<double>(ratio * factor_));
  for (Blob& blob : blobs) blob.height *= sign_;
  std::erase_if(blobs, [&](const Blob& blob) {
    return blob.height <= 0 || blob.sigma < spot_sigma || blob.sigma > 10 * spot_sigma;
  });
  std::ranges::stable_sort(blobs, {}, &Blob::sigma);
  return blobs;
}

}  // namespace biokern::gel
