#include "tumor/hints.hpp"

#include <cstring>
#include <map>

namespace biokern::tumor {
namespace {

/// The strongest hint; how far a pull exceeds the odds that it overrules; and its reach as a share of the width that
/// the network looked at.
constexpr int kMostPull = 64;
constexpr int kExcess = 12;
constexpr double kReach = 0.14;

/// `near` and `apart` add up to each voxel's squared distance from the seeds, over the squared reach.
void pull(Hint* hints, const float* near, Index count, float apart, int most) {
  for (Index i = 0; i < count; ++i) {
    const Hint hint = hints[i];
    const int strength = static_cast<int>(static_cast<float>(most) * std::max(1 - std::sqrt(near[i] + apart), 0.0F));
    const int pulled = std::min(std::max(hint + strength, -kMostPull), +kMostPull);
    const int is_free = std::abs(hint) < kObject ? 1 : 0;  // A product vectorises where a choice does not.
    hints[i] = static_cast<Hint>(hint + (pulled - hint) * is_free);
  }
}

/// `seeds` lie on one slice, in the box's indices. `most` is the hint beside them.
void spread(Image<Hint>& hints, const std::vector<PixelRun>& seeds, int most, double reach, const Vector3& spacing) {
  const Shape shape = hints.shape();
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
    const auto apart = static_cast<float>((z - seeds.front().z) * spacing[2] / reach);
    for (Index y = touched.y.begin; y < touched.y.end; ++y) {
      pull(&hints(touched.x.begin, y, z), &near(touched.x.begin, y), touched.x.size(), apart * apart, most);
    }
  }
}

/// `rim` may reach beyond `box`, which the hints cover.
void mark_rim(Image<Hint>& hints, const Box& rim, const Box& box) {
  const Shape shape = hints.shape();
  const auto is_end = [](Index i, Range range) { return i == range.begin || i == range.end - 1; };
  for (Index z = 0; z < shape.z; ++z) {
    const bool cap = shape.z > 2 && is_end(box.z.begin + z, rim.z);
    for (Index y = 0; y < shape.y; ++y) {
      if (cap || is_end(box.y.begin + y, rim.y)) std::fill_n(hints.row(y, z), shape.x, kBackground);
      if (rim.x.begin == box.x.begin) hints(0, y, z) = kBackground;
      if (rim.x.end == box.x.end) hints(shape.x - 1, y, z) = kBackground;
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

std::vector<Voxel> object_seeds(const Image<Hint>& hints) {
  const Shape shape = hints.shape();
  std::vector<Voxel> voxels;
  for (const Hint* next = hints.begin();
       (next = static_cast<const Hint*>(std::memchr(next, kObject, hints.end() - next))); ++next) {
    const Index i = next - hints.begin();
    voxels.push_back({i % shape.x, i / shape.x % shape.y, i / (shape.x * shape.y)});
  }
  return voxels;
}

Image<Hint> mark_seeds(Context& context, const Prompt& prompt, const Box& box, bool with_corrections) {
  Image<Hint> hints(context, box.shape());
  std::ranges::fill(hints, Hint{0});
  if (prompt.box) mark_rim(hints, *prompt.box, box);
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

Prompt in_frame(const Prompt& prompt, const Box& box, const Frame& frame) {
  const auto moved = [&](const std::vector<Stroke>& strokes) {
    std::vector<Stroke> result;
    for (const Stroke& stroke : strokes) {
      std::vector<PixelRun>& runs = result.emplace_back(Stroke{stroke.label, {}}).runs;
      for (const PixelRun& run : stroke.runs) {
        const PixelRun part = clip(run, box);
        if (part.length == 0) continue;
        const Voxel first = frame.turned(Voxel{part.x, part.y, part.z});
        const Voxel last = frame.turned(Voxel{part.x + part.length - 1, part.y, part.z});
        const auto [low, high] = std::minmax(first, last);
        maxflow::for_each_node({{0, 1}, {low[1], high[1] + 1}, {low[2], high[2] + 1}},
                               [&, x = Range{low[0], high[0] + 1}](Index, Index y, Index z) {
                                 runs.push_back({x.begin, y, z, x.size()});
                               });
      }
    }
    return result;
  };
  const auto corner = [&](Index x, Index y, Index z) {
    return frame.turned(Voxel{x - box.x.begin, y - box.y.begin, z - box.z.begin});
  };
  Prompt local{{}, moved(prompt.strokes), moved(prompt.corrections)};
  if (const auto& rim = prompt.box) {
    const Voxel a = corner(rim->x.begin, rim->y.begin, rim->z.begin);
    const Voxel b = corner(rim->x.end - 1, rim->y.end - 1, rim->z.end - 1);
    const auto range = [&](int axis) { return Range{std::min(a[axis], b[axis]), std::max(a[axis], b[axis]) + 1}; };
    local.box = Box{range(0), range(1), range(2)};
  }
  return local;
}

void add_pulls(Image<Hint>& hints, const Prompt& prompt, const Evidence& evidence, const Vector3& spacing) {
  const OddsField odds = evidence.odds.field();
  const double reach = std::max(1.5, kReach * evidence.cell_width * static_cast<double>(odds.grid.x - 2));
  for (const auto* strokes : {&prompt.strokes, &prompt.corrections}) {
    for (const Stroke& stroke : *strokes) {
      const int sign = stroke.label == Seed::object ? 1 : -1;
      if (sign > 0 && strokes == &prompt.strokes && evidence.is_painted) continue;
      std::map<Index, std::vector<PixelRun>> slices;
      int error = 0;
      for (const PixelRun& run : stroke.runs) {
        for (Index x = run.x; x < run.x + run.length; ++x) {
          const int against = -sign * odds.at(x, run.y, run.z);
          if (against < 0) continue;
          error = std::max(error, std::min(against, kSureOdds));
          std::vector<PixelRun>& wrong = slices[run.z];
          const bool continues = !wrong.empty() && wrong.back().y == run.y && wrong.back().x + wrong.back().length == x;
          if (!continues) wrong.push_back({x, run.y, run.z, 0});
          ++wrong.back().length;
        }
      }
      for (const auto& slice : slices)
        spread(hints, slice.second, sign * (error / kOddsPerPull + kExcess), reach, spacing);
    }
  }
}

}  // namespace biokern::tumor
