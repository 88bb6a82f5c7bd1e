// Path costs along the four directions of the grid, with a label in each lane.
#include "core/parallel.hpp"
#include "strain/cpu/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "strain/cpu/regularise.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace biokern::strain::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Words = hn::ScalableTag<Cost>;
using Vector = hn::Vec<Words>;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(Words()));

/// Walks `length` nodes from `first`, and stores or adds the path's costs in `totals`.
///
/// `paths` has two rows of `stride`; in each, `guard` barred labels lie before and after the real ones.
void walk(const Costs& costs, Index first, Index move, int length, bool adds, Cost* totals, Cost* paths, Index stride,
          int guard) {
  const Words d;
  const int labels = costs.labels();
  const int width = costs.width();
  const Vector penalty = hn::Set(d, static_cast<Cost>(costs.penalty));
  const Vector barred = hn::Set(d, kBarred);
  std::fill_n(paths, 2 * stride, kBarred);
  Cost* before = paths + guard;
  Cost* path = before + stride;
  std::fill_n(before, labels, Cost{0});
  Vector least = hn::Zero(d);
  for (Index node = first; length-- > 0; node += move) {
    const Cost* own = costs.data + node * labels;
    Cost* total = totals + node * round_up(labels, kSlack);
    const Vector jump = least + hn::Set(d, static_cast<Cost>(costs.jump));
    Vector lowest = barred;
    for (int label = 0; label < labels; label += kLanes) {
      const auto row = [&](int dz) HWY_ATTR {
        const Cost* from = before + label + Index{dz} * width;
        return hn::Min(hn::LoadU(d, from), hn::Min(hn::LoadU(d, from - 1), hn::LoadU(d, from + 1)) + penalty);
      };
      const Vector near = hn::Min(hn::Min(row(-2), row(2)) + penalty, hn::Min(row(-1), row(1))) + penalty;
      const Vector arrival = hn::Min(hn::Min(row(0), near), jump) - least;
      const Vector cost = hn::IfThenElse(hn::FirstN(d, static_cast<std::size_t>(std::min(labels - label, kLanes))),
                                         hn::LoadU(d, own + label) + arrival, barred);
      hn::StoreU(cost, d, path + label);
      hn::StoreU(adds ? cost + hn::LoadU(d, total + label) : cost, d, total + label);
      lowest = hn::Min(lowest, cost);
    }
    least = hn::MinOfLanes(d, lowest);
    std::swap(before, path);
  }
}

int cheapest(const Cost* totals, int labels) {
  const Words d;
  Vector lowest = hn::LoadU(d, totals);
  for (int label = kLanes; label < labels; label += kLanes) lowest = hn::Min(lowest, hn::LoadU(d, totals + label));
  lowest = hn::MinOfLanes(d, lowest);
  for (int label = 0;; label += kLanes) {
    const auto lane = hn::FindFirstTrue(d, hn::LoadU(d, totals + label) == lowest);
    if (lane >= 0) return label + static_cast<int>(lane);
  }
}

}  // namespace
}  // namespace biokern::strain::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::strain::cpu {

HWY_EXPORT(walk);
HWY_EXPORT(cheapest);

void regularise(Context& context, const Costs& costs, int* labels, Image<Cost>& scratch) {
  const Nodes& nodes = costs.nodes;
  const Index padded = round_up(costs.labels(), kSlack);
  const int guard = round_up(2 * costs.width() + 1, kSlack);
  const Index stride = padded + Index{2} * guard;
  Cost* totals = reserve(context, scratch, nodes.size() * padded + 2 * stride * context.threads());
  const auto both_ways = [&](Index first, Index move, int length, bool adds, int worker) {
    Cost* paths = totals + nodes.size() * padded + 2 * stride * worker;
    HWY_DYNAMIC_DISPATCH(walk)(costs, first, move, length, adds, totals, paths, stride, guard);
    HWY_DYNAMIC_DISPATCH(walk)(costs, first + (length - 1) * move, -move, length, true, totals, paths, stride, guard);
  };
  parallel_tasks(context, nodes.count.x,
                 [&](Index j, int worker) { both_ways(j, nodes.count.x, nodes.count.z, false, worker); });
  parallel_tasks(context, nodes.count.z, [&](Index i, int worker) {
    both_ways(i * nodes.count.x, 1, nodes.count.x, true, worker);
    for (Index node = i * nodes.count.x; node < (i + 1) * nodes.count.x; ++node) {
      labels[node] = HWY_DYNAMIC_DISPATCH(cheapest)(totals + node * padded, costs.labels());
    }
  });
}

}  // namespace biokern::strain::cpu
#endif
