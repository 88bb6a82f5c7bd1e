// The city-block distance separates: claims spread along the rows that hold a site, then down and up all columns.
#include "ops/cpu/rows.hpp"
#include "ops/planes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/cpu/nearest_sites.cpp"
#include <hwy/foreach_target.h>
// Each instruction set includes these again.
#include "ops/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace biokern::ops::cpu::HWY_NAMESPACE {
namespace {

void sweep_columns(Image<Claim>& claims, Range columns) {
  const Index height = claims.shape().y;
  const auto relax = [&](Index y, Index from) HWY_ATTR {
    Claim* row = claims.row(y) + columns.begin;
    const Claim* neighbour = claims.row(from) + columns.begin;
    for_lanes<Claim>(columns.size(), [=](auto d, Index x) HWY_ATTR {
      hn::StoreU(hn::Min(hn::LoadU(d, row + x), hn::LoadU(d, neighbour + x) + hn::Set(d, kClaimStep)), d, row + x);
    });
  };
  for (Index y = 1; y < height; ++y) relax(y, y - 1);
  for (Index y = height - 2; y >= 0; --y) relax(y, y + 1);
}

}  // namespace
}  // namespace biokern::ops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::ops::cpu {

HWY_EXPORT(sweep_columns);

Image<Claim> nearest_sites(Context& context, Shape shape, std::span<const std::uint32_t> sites) {
  Image<Claim> claims(context, shape);
  for_rows(context, shape, [&](Range rows) {
    std::fill(claims.row(rows.begin), claims.row(rows.end), kUnclaimed);
    for (std::size_t site = 0; site < sites.size(); ++site) {
      const Index y = sites[site] / shape.x;
      if (!rows.contains(y)) continue;
      // A site's claim runs each way until it meets a better one.
      Claim* row = claims.row(y);
      row[sites[site] % shape.x] = static_cast<Claim>(site);
      for (const Index step : {-1, 1}) {
        auto claim = static_cast<Claim>(site);
        for (Index x = sites[site] % shape.x + step; x >= 0 && x < shape.x && (claim += kClaimStep) < row[x];
             x += step) {
          row[x] = claim;
        }
      }
    }
  });
  constexpr Index kStrip = 256;
  parallel_for(context, divide_up(shape.x, kStrip), 1, [&](Range strips) {
    HWY_DYNAMIC_DISPATCH(sweep_columns)(claims, {strips.begin * kStrip, std::min(shape.x, strips.end * kStrip)});
  });
  return claims;
}

}  // namespace biokern::ops::cpu
#endif
