#include "gel/compare/band.hpp"

#include <cmath>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gel/cpu/band.cpp"
#include <hwy/foreach_target.h>
// Each instruction set includes these again.
#include "ops/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace biokern::gel::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Each column loses its share of the earlier ones, four at a time. The zeros after a column let vectors overrun it.
void factor_columns(Band& band) {
  const hn::ScalableTag<double> d;
  for (Index j = 0; j < band.count(); ++j) {
    double* own = &band(j, j);
    const Index earlier = std::min(j, band.width() - 1);
    for (Index back = 1; back <= earlier; back += 4) {
      std::array<const double*, 4> columns{};
      std::array<double, 4> shares{};
      for (Index k = 0; k < 4; ++k) {
        columns[k] = &band(j, j - std::min(back + k, earlier));
        shares[k] = back + k <= earlier ? *columns[k] : 0;
      }
      for (Index i = 0, length = band.width() - back; i < length; i += static_cast<Index>(hn::Lanes(d))) {
        const auto term = [&](int k) HWY_ATTR { return hn::Set(d, shares[k]) * hn::LoadU(d, columns[k] + i); };
        hn::StoreU(hn::LoadU(d, own + i) - ((term(0) + term(1)) + (term(2) + term(3))), d, own + i);
      }
    }
    const double scale = 1 / std::sqrt(*own);
    for (Index i = 0, width = band.width(); i < width; ++i) own[i] *= scale;
  }
}

}  // namespace
}  // namespace biokern::gel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::gel {

HWY_EXPORT(factor_columns);

std::vector<double> Band::solve(std::vector<double> targets) {
  HWY_DYNAMIC_DISPATCH(factor_columns)(*this);
  const auto reach = [&](Index i) { return std::min(width_, count_ - i); };
  for (Index i = 0; i < count_; ++i) {
    const double* column = &(*this)(i, i);
    const double value = targets[i] /= *column;
    for (Index k = 1; k < reach(i); ++k) targets[i + k] -= value * column[k];
  }
  for (Index i = count_ - 1; i >= 0; --i) {
    const double* column = &(*this)(i, i);
    targets[i] =
        (targets[i] - std::transform_reduce(column + 1, column + reach(i), targets.data() + i + 1, 0.0)) / *column;
  }
  return targets;
}

}  // namespace biokern::gel
#endif
