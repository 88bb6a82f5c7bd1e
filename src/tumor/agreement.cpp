// Overlap and surface distances between two masks.
#include <fmt/core.h>

#include <limits>
#include <numeric>

#include "biokern/tumor.hpp"
#include "core/fail.hpp"
#include "core/host_copy.hpp"
#include "maxflow/neighbours.hpp"
#include "ops/distance.hpp"

namespace biokern::tumor {
namespace {

using Mask = ImageView<const std::uint8_t>;
using maxflow::for_each_node;

/// The voxels of `mask` with a face on the background or on the view's edge; faces along z count only in a `volume`.
Image<std::uint8_t> border(Mask mask, bool volume) {
  const Box all = Box::whole(mask.shape);
  const int faces = volume ? 6 : 4;
  Image<std::uint8_t> result(mask.shape);
  for_each_node(all, [&](Index x, Index y, Index z) {
    for (int d = 0; d < faces && mask(x, y, z) != 0; ++d) {
      const maxflow::Offset move = maxflow::step(faces, d);
      const bool inside = all.x.contains(x + move.x) && all.y.contains(y + move.y) && all.z.contains(z + move.z);
      if (!inside || mask(x + move.x, y + move.y, z + move.z) == 0) result(x, y, z) = 1;
    }
  });
  return result;
}

}  // namespace

Agreement compare(Mask found, Mask truth) {
  require_same_shape(truth.shape, "truth", found.shape, "the mask");
  const Shape shape = found.shape;
  Index in_found = 0;
  Index in_truth = 0;
  Index in_both = 0;
  Box bounds{{shape.x, 0}, {shape.y, 0}, {shape.z, 0}};
  const auto include = [](Range& range, Index i) { range = {std::min(range.begin, i), std::max(range.end, i + 1)}; };
  for_each_node(Box::whole(shape), [&](Index x, Index y, Index z) {
    const int a = found(x, y, z) != 0 ? 1 : 0;
    const int b = truth(x, y, z) != 0 ? 1 : 0;
    if (a + b == 0) return;
    in_found += a;
    in_truth += b;
    in_both += a * b;
    include(bounds.x, x);
    include(bounds.y, y);
    include(bounds.z, z);
  });

  const double none = std::numeric_limits<double>::quiet_NaN();
  const Spacing& mm = truth.spacing_mm;
  const bool volume = bounds.z.size() > 1;
  Agreement result{in_found + in_truth > 0 ? 2.0 * in_both / (in_found + in_truth) : none,
                   in_truth > 0 ? 1.0 * in_both / in_truth : none,
                   none,
                   none,
                   none,
                   mm.x && mm.y && (mm.z || !volume)};
  if (in_found == 0 || in_truth == 0) return result;

  const Vector3 spacing = result.in_mm ? Vector3{*mm.x, *mm.y, mm.z.value_or(1)} : Vector3{1, 1, 1};
  const std::array borders{border(found.crop(bounds), volume), border(truth.crop(bounds), volume)};
  std::vector<double> distances;
  for (int from = 0; from < 2; ++from) {
    const Image<float> squared = ops::squared_distances(borders[1 - from], spacing);
    for (Index i = 0; i < squared.size(); ++i) {
      if (borders[from][i] != 0) distances.push_back(std::sqrt(squared[i]));
    }
  }
  std::ranges::sort(distances);
  result.mean_distance = std::accumulate(distances.begin(), distances.end(), 0.0) / distances.size();
  result.distance_95 = distances[divide_up<std::size_t>(95 * distances.size(), 100) - 1];
  result.hausdorff = distances.back();
  return result;
}

Agreement compare(Context& context, const Result& result, Mask truth) {
  require_same_shape(truth.shape, "truth", result.mask.shape(), "the mask");
  const auto any_box = [&](auto test) { return std::ranges::any_of(result.lesions, test, &Lesion::box); };
  const bool volume = any_box([](const Box& box) { return box.z.size() > 1; });
  auto judged = Image<std::uint8_t>::copy_of(truth);
  Index unprompted = 0;
  for_each_node(Box::whole(truth.shape), [&](Index x, Index y, Index z) {
    if (judged(x, y, z) == 0) return;
    if (!volume && !any_box([&](const Box& box) { return box.z.contains(z); })) {
      judged(x, y, z) = 0;
    } else if (!any_box([&](const Box& box) { return box.x.contains(x) && box.y.contains(y) && box.z.contains(z); })) {
      ++unprompted;
    }
  });
  if (unprompted > 0)
    context.warn({"truth_outside_boxes", "box",
                  say("{} voxels of the truth lie outside every box, and count as missed", unprompted)});
  return compare(on_host(context, result.mask), judged);
}

}  // namespace biokern::tumor
