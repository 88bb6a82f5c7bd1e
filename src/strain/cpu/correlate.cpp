// Cross terms. Lanes hold lateral lags, and the windows of a column of nodes share the sums of their blocks of rows.
#include <array>

#include "core/parallel.hpp"
#include "strain/cpu/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "strain/cpu/correlate.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace biokern::strain::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(Floats()));

/// Adds the products of kRows rows of a window to the sums of kLags axial lags. Each load of b serves kRows of them.
template <int kLags, int kRows>
HWY_INLINE void add_rows(const float* a, Index a_stride, const float* b, Index b_stride, int lines,
                         std::array<Vector, kLags>& sums) {
  const Floats d;
  for (int x = 0; x < lines; ++x) {
    std::array<Vector, kRows> own;
    BIOKERN_UNROLL
    for (int row = 0; row < kRows; ++row) own[row] = hn::Set(d, a[row * a_stride + x]);
    const float* next = b + x;
    BIOKERN_UNROLL
    for (int z = 0; z < kLags + kRows - 1; ++z, next += b_stride) {
      const Vector other = hn::LoadU(d, next);
      BIOKERN_UNROLL
      for (int row = 0; row < kRows; ++row) {
        if (z >= row && z - row < kLags) sums[z - row] = hn::MulAdd(own[row], other, sums[z - row]);
      }
    }
  }
}

template <int kLags>
HWY_INLINE void add_span(const float* a, Index a_stride, const float* b, Index b_stride, Cell size,
                         std::array<Vector, kLags>& sums) {
  constexpr int kMost = kLanes == 16 ? 5 : 3;
  int z = 0;
  for (; z + kMost <= size.z; z += kMost) {
    add_rows<kLags, kMost>(a + z * a_stride, a_stride, b + z * b_stride, b_stride, size.x, sums);
  }
  for (; z + 2 <= size.z; z += 2) {
    add_rows<kLags, 2>(a + z * a_stride, a_stride, b + z * b_stride, b_stride, size.x, sums);
  }
  if (z < size.z) add_rows<kLags, 1>(a + z * a_stride, a_stride, b + z * b_stride, b_stride, size.x, sums);
}

/// One column of nodes, for kLags axial lags and a vector of lateral ones from `lag` on, up to `last`.
///
/// A window is `whole` blocks of one step and the head of the next. `ring` keeps the latest blocks' sums.
template <int kLags>
HWY_NOINLINE void correlate_tile(Plane a, Plane b, const Nodes& nodes, CrossTerms cross, int j, Range rows, Cell lag,
                                 Cell last, float* ring) {
  const Floats d;
  const int whole = nodes.kernel.z / nodes.step.z;
  const int head = nodes.kernel.z % nodes.step.z;
  const int lags = std::min(kLags, last.z + 1 - lag.z);
  const auto lanes = hn::FirstN(d, static_cast<std::size_t>(last.x + 1 - lag.x));
  for (auto block = static_cast<int>(rows.begin); block < rows.end + whole; ++block) {
    const Cell p = nodes.corner(block, j);
    const float* own = a.at(p.z, p.x);
    const float* other = b.at(p.z + lag.z, p.x + lag.x);
    std::array<Vector, kLags> sums;
    sums.fill(hn::Zero(d));
    add_span<kLags>(own, a.stride(), other, b.stride(), {head, nodes.kernel.x}, sums);
    if (block - whole >= rows.begin) {
      std::array<Vector, kLags> total = sums;
      for (int k = 0, slot = whole > 0 ? block % whole : 0; k < whole; ++k, slot = slot + 1 < whole ? slot + 1 : 0) {
        BIOKERN_UNROLL
        for (int z = 0; z < kLags; ++z) total[z] += hn::LoadU(d, ring + (Index{slot} * kLags + z) * kLanes);
      }
      float* target = cross.at(nodes.index(block - whole, j), lag.z, lag.x);
      BIOKERN_UNROLL
      for (int z = 0; z < kLags; ++z) {
        if (z < lags) hn::BlendedStore(total[z], lanes, d, target + Index{z} * cross.columns());
      }
    }
    if (whole == 0 || block + 1 == rows.end + whole) continue;
    add_span<kLags>(own + head * a.stride(), a.stride(), other + head * b.stride(), b.stride(),
                    {nodes.step.z - head, nodes.kernel.x}, sums);
    BIOKERN_UNROLL
    for (int z = 0; z < kLags; ++z) hn::StoreU(sums[z], d, ring + (Index{block % whole} * kLags + z) * kLanes);
  }
}

void correlate_column(Plane a, Plane b, const Nodes& nodes, CrossTerms cross, int j, Range rows, Lags lags,
                      float* ring) {
  // These sizes of tile leave few lags unused, whatever their number.
  constexpr int kSome = kLanes == 16 ? 11 : 9;
  constexpr int kMany = kLanes == 16 ? kMostLags : 11;
  for (int z = lags.first.z; z <= lags.last.z;) {
    const int left = lags.last.z + 1 - z;
    const int even = divide_up(left, divide_up(left, kMany));
    const auto [size, tile] = even <= 2       ? std::pair{2, &correlate_tile<2>}
                              : even <= 4     ? std::pair{4, &correlate_tile<4>}
                              : even <= 7     ? std::pair{7, &correlate_tile<7>}
                              : even <= kSome ? std::pair{kSome, &correlate_tile<kSome>}
                                              : std::pair{kMany, &correlate_tile<kMany>};
    for (int x = lags.first.x; x <= lags.last.x; x += kLanes)
      tile(a, b, nodes, cross, j, rows, {z, x}, lags.last, ring);
    z += size;
  }
}

/// The only lag is zero, so lanes hold a window's lines instead.
void correlate_in_place(Plane a, Plane b, const Nodes& nodes, CrossTerms cross, int j, Range rows, Lags /*lags*/,
                        float* /*ring*/) {
  const Floats d;
  for (auto i = static_cast<int>(rows.begin); i < rows.end; ++i) {
    const Cell p = nodes.corner(i, j);
    Vector total = hn::Zero(d);
    for (int x = 0; x < nodes.kernel.x; x += kLanes) {
      Vector sum = hn::Zero(d);
      for (int z = p.z; z < p.z + nodes.kernel.z; ++z) {
        sum = hn::MulAdd(hn::LoadU(d, a.at(z, p.x + x)), hn::LoadU(d, b.at(z, p.x + x)), sum);
      }
      total += hn::IfThenElseZero(hn::FirstN(d, static_cast<std::size_t>(nodes.kernel.x - x)), sum);
    }
    *cross.at(nodes.index(i, j), 0, 0) = hn::GetLane(hn::SumOfLanes(d, total));
  }
}

}  // namespace
}  // namespace biokern::strain::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::strain::cpu {

HWY_EXPORT(correlate_column);
HWY_EXPORT(correlate_in_place);

void correlate(Context& context, Plane a, Plane b, const Nodes& nodes, CrossTerms cross, LagsOf lags_of,
               Image<float>& scratch) {
  const Index ring = Index{nodes.kernel.z / nodes.step.z} * kMostLags * 16;
  float* rings = reserve(context, scratch, ring * context.threads());
  const auto column =
      cross.lags() == 1 ? HWY_DYNAMIC_DISPATCH(correlate_in_place) : HWY_DYNAMIC_DISPATCH(correlate_column);
  // A task is one column of a band of rows, so that the next task finds most of its samples in the cache.
  const Index band = std::max<Index>(8 * nodes.kernel.z / nodes.step.z, 8);
  const Index bands = divide_up<Index>(nodes.count.z, band);
  parallel_tasks(context, bands * nodes.count.x, [&](Index task, int worker) {
    const Index first = task / nodes.count.x * band;
    const auto j = static_cast<int>(task % nodes.count.x);
    const Range rows{first, std::min<Index>(first + band, nodes.count.z)};
    for (const Lags lags : lags_of(j, rows)) {
      if (lags.first.z <= lags.last.z) column(a, b, nodes, cross, j, rows, lags, rings + worker * ring);
    }
  });
}

}  // namespace biokern::strain::cpu
#endif
