#include "tumor/hints.hpp"

#include <cstring>
#include <map>

#include "tumor/energy.hpp"

namespace biokern::tumor {
namespace {

/// The hint beside a seed, and its reach as a share of the box's radius.
constexpr int kPull = 48;
constexpr double kReach = 0.45;

/// `near` and `apart` add up to each voxel's squared distance from the seeds, over the squared reach.
void pull(Hint* hints, const float* near, Index count, float apart, int sign) {
  for (Index i = 0; i < count; ++i) {
    const Hint hint = hints[i];
    const int strength = std::max(static_cast<int>(kPull * (1 - std::sqrt(near[i] + apart))), 0);
    const int pulled = std::min(std::max(hint + sign * strength, -kPull), +kPull);
    const int is_free = std::abs(hint) < kObject ? 1 : 0;  // A product vectorises where a choice does not.
    hints[i] = static_cast<Hint>(hint + (pulled - hint) * is_free);
  }
}

/// `seeds` lie on one slice, in the box's indices.
void spread(Image<Hint>& hints, const std::vector<PixelRun>& seeds, int sign, const Vector3& spacing) {
  const Shape shape = hints.shape();
  const double reach = kReach * box_radius(shape);
  const auto around = [&](Index first, Index last, int axis, Index size) {
    const auto steps = static_cast<Index>(std::min(reach / spacing[axis], static_cast<double>(size)));
    return Range{std::max<Index>(0, first - steps), std::min(size, last + steps + 1)};
  };
  // Squared distances within the slice, over the squared reach.
  Image<float> near({shape.x, shape.y}, 1);
  Box touched{{shape.x, 0}, {shape.y, 0}, around(seeds.front().z, seeds.front().z, 2, shape.z)};
  for (const PixelRun& run : seeds) {
    const Index last = run.x + run.length - 1;
    const Range columns = around(run.x, last, 0, shape.x);
    const Range rows = around(run.y, run.y, 1, shape.y);
    touched.x = {std::min(touched.x.begin, columns.begin), std::max(touched.x.end, columns.end)};
    touched.y = {std::min(touched.y.begin, rows.begin), std::max(touched.y.end, rows.end)};
    for (Index y = rows.begin; y < rows.end; ++y) {
      const auto down = static_cast<float>((y - run.y) * spacing[1] / reach);
      float* row = near.row(y);
      const auto step = static_cast<float>(1 / reach);
      for (auto x = static_cast<int>(columns.begin); x < static_cast<int>(columns.end); ++x) {
        const int beyond = std::max(std::max(static_cast<int>(run.x) - x, x - static_cast<int>(last)), 0);
        const float along = static_cast<float>(beyond) * step;
        row[x] = std::min(row[x], along * along + down * down);
      }
    }
  }
  for (Index z = touched.z.begin; z < touched.z.end; ++z) {
    if (z == seeds.front().z) continue;
    const auto apart = static_cast<float>((z - seeds.front().z) * spacing[2] / reach);
    for (Index y = touched.y.begin; y < touched.y.end; ++y) {
      pull(&hints(touched.x.begin, y, z), &near(touched.x.begin, y), touched.x.size(), apart * apart, sign);
    }
  }
}

void mark_rim(Image<Hint>& hints) {
  const Shape shape = hints.shape();
  for (Index z = 0; z < shape.z; ++z) {
    const bool cap = shape.z > 2 && (z == 0 || z == shape.z - 1);
    for (Index y = 0; y < shape.y; ++y) {
      if (cap || y == 0 || y == shape.y - 1) std::fill_n(hints.row(y, z), shape.x, kBackground);
      hints(0, y, z) = hints(shape.x - 1, y, z) = kBackground;
    }
  }
}

}  // namespace

PixelRun clip(const PixelRun& run, const Box& box) {
  const Index begin = std::max(run.x, box.x.begin);
  const Index end = std::min(run.x + run.length, box.x.end);
  if (begin >= end || !box.y.contains(run.y) || !box.z.contains(run.z)) return {0, 0, 0, 0};
  return {begin - box.x.begin, run.y - box.y.begin, run.z - box.z.begin, end - begin};
}

std::vector<Index> marked(const Image<Hint>& hints, Hint mark) {
  std::vector<Index> voxels;
  for (const Hint* next = hints.begin(); (next = static_cast<const Hint*>(std::memchr(next, mark, hints.end() - next)));
       ++next) {
    voxels.push_back(next - hints.begin());
  }
  return voxels;
}

Image<Hint> mark_seeds(Context& context, const Prompt& prompt, const Box& box, bool with_corrections) {
  Image<Hint> hints(context, box.shape());
  std::ranges::fill(hints, Hint{0});
  if (prompt.box) mark_rim(hints);
  const auto paint = [&](const Stroke& stroke) {
    for (const PixelRun& run : stroke.runs) {
      const PixelRun part = clip(run, box);
      std::fill_n(&hints(part.x, part.y, part.z), part.length, stroke.label == Seed::object ? kObject : kBackground);
    }
  };
  std::ranges::for_each(prompt.strokes, paint);
  if (with_corrections) std::ranges::for_each(prompt.corrections, paint);
  return hints;
}

void spread_across_slices(Image<Hint>& hints, const Prompt& prompt, const Box& box, const Vector3& spacing) {
  for (const auto* strokes : {&prompt.strokes, &prompt.corrections}) {
    for (const Stroke& stroke : *strokes) {
      std::map<Index, std::vector<PixelRun>> slices;
      for (const PixelRun& run : stroke.runs) {
        if (const PixelRun part = clip(run, box); part.length > 0) slices[part.z].push_back(part);
      }
      for (const auto& slice : slices) spread(hints, slice.second, stroke.label == Seed::object ? 1 : -1, spacing);
    }
  }
}

}  // namespace biokern::tumor
