// The moments of a row of patches. Lanes hold neighbouring lines, which are summed down a patch and then across it.
#include <array>

#include "core/parallel.hpp"
#include "strain/cpu/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "strain/cpu/moments.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace biokern::strain::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(Floats()));
constexpr int kSums = sizeof(Moments) / sizeof(float);

/// `sums` gets kSums rows of `stride`, in the order of `Moments`.
HWY_INLINE void sum_lines(Plane a, Plane b, Cell corner, Cell size, int far, Index stride, float* sums) {
  const Floats d;
  for (int x = 0; x < size.x; x += kLanes) {
    std::array<Vector, kSums> totals;
    totals.fill(hn::Zero(d));
    for (int z = corner.z; z < corner.z + size.z; ++z) {
      const auto at = [&, own = a.at(z, corner.x + x)](Index offset) HWY_ATTR { return hn::LoadU(d, own + offset); };
      Vector gz = hn::Zero(d);
      Vector gx = hn::Zero(d);
      BIOKERN_UNROLL
      for (int k = 1; k <= 3; ++k) {
        gz = hn::MulAdd(hn::Set(d, kSlopeTaps[k - 1]), at(k * a.stride()) - at(-k * a.stride()), gz);
        gx = hn::MulAdd(hn::Set(d, kSlopeTaps[k - 1]), at(k) - at(-k), gx);
      }
      const Vector own = at(0);
      const Vector other = hn::LoadU(d, b.at(z, corner.x + x));
      const Vector distant = at(far);
      const std::array<Vector, kSums> left{own, own, other, gz, gz, gx, gz, gx, gz, gx, own, distant};
      const std::array<Vector, kSums> right{own, other, other, gz, gx, gx, own, own, other, other, distant, distant};
      BIOKERN_UNROLL
      for (int k = 0; k < kSums; ++k) totals[k] = hn::MulAdd(left[k], right[k], totals[k]);
    }
    for (int k = 0; k < kSums; ++k) hn::StoreU(totals[k], d, sums + k * stride + x);
  }
}

void moment_row(const Patches& patches, Plane a, Plane b, int i, Index stride, float* sums, Moments* moments) {
  const Nodes& nodes = patches.nodes;
  const int half = (nodes.count.x + 1) / 2;
  for (const auto [first, end] : {Cell{0, half}, Cell{half, nodes.count.x}}) {
    const Cell corner = patches.corner(i, first);
    const int width = patches.corner(i, end - 1).x + patches.size.x - corner.x;
    sum_lines(a, b, corner, {patches.size.z, width}, patches.far_lines(first), stride, sums);
    for (int j = first; j < end; ++j) {
      std::array<float, kSums> m{};
      for (int x = 0; x < patches.size.x; ++x) {
        for (int k = 0; k < kSums; ++k) m[k] += sums[k * stride + Index{j - first} * nodes.step.x + x];
      }
      moments[nodes.index(i, j)] = {m[0], m[1], m[2], m[3], m[4], m[5], {m[6], m[7]}, {m[8], m[9]}, m[10], m[11]};
    }
  }
}

}  // namespace
}  // namespace biokern::strain::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::strain::cpu {

HWY_EXPORT(moment_row);

void moments(Context& context, const Patches& patches, Plane a, Plane b, Moments* moments, Image<float>& scratch) {
  const Index stride = a.size.x + kSlack;
  const Index each = stride * Index{sizeof(Moments) / sizeof(float)};
  float* sums = reserve(context, scratch, each * context.threads());
  parallel_tasks(context, patches.nodes.count.z, [&](Index i, int worker) {
    HWY_DYNAMIC_DISPATCH(moment_row)(patches, a, b, static_cast<int>(i), stride, sums + worker * each, moments);
  });
}

}  // namespace biokern::strain::cpu
#endif
