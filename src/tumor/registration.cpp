// An exhaustive search over shifts by whole cells, then a pattern search from the best of them.
#include "tumor/registration.hpp"

#include <numeric>

#include "core/parallel.hpp"
#include "tumor/frame.hpp"

namespace biokern::tumor {
namespace {

using maxflow::for_each_node;

/// The least share of the smaller scan that the two must have in common.
constexpr double kLeastOverlap = 0.25;
constexpr double kMostBreathMm = 20;

Vector3 position(Index x, Index y, Index z) {
  return {static_cast<double>(x), static_cast<double>(y), static_cast<double>(z)};
}

Vector3 step_lengths(const Transform& map) {
  return {distance(map.steps[0], {}), distance(map.steps[1], {}), distance(map.steps[2], {})};
}

/// The geometric mean of the steps' lengths times `counts`, within the slice if there is only one.
double mean_length(const Transform& map, Shape shape, Shape counts = {1, 1, 1}) {
  const Vector3 mm = step_lengths(map);
  const double area = mm[0] * mm[1] * static_cast<double>(counts.x * counts.y);
  return shape.z > 1 ? std::cbrt(area * mm[2] * static_cast<double>(counts.z)) : std::sqrt(area);
}

double cell_mm(const Thumbnail& picture) { return mean_length(picture.to_patient, picture.levels.shape()); }

Thumbnail averaged(Context& context, ImageView<const float> pixels, const Transform& map, double width_mm) {
  const std::array sizes = sizes_of(pixels.shape);
  Voxel block{};
  Transform cells;
  for (int i = 0; i < 3; ++i) {
    block[i] =
        static_cast<Index>(std::clamp(std::round(width_mm / step_lengths(map)[i]), 1.0, std::max(1.0, sizes[i] / 4.0)));
    cells.steps[i][i] = static_cast<double>(block[i]);
    cells.origin[i] = static_cast<double>(block[i] - 1) / 2;
  }
  Image<float> means({sizes[0] / block[0], sizes[1] / block[1], sizes[2] / block[2]});
  const Shape shape = means.shape();
  const auto count = static_cast<float>(block[0] * block[1] * block[2]);
  parallel_for(context, shape.y * shape.z, 16, [&](Range rows) {
    std::vector<float> sums(sizes[0]);
    for (Index row = rows.begin; row < rows.end; ++row) {
      std::ranges::fill(sums, 0.0F);
      for (Index k = 0; k < block[1] * block[2]; ++k) {
        const float* line =
            pixels.row(row % shape.y * block[1] + k % block[1], row / shape.y * block[2] + k / block[1]);
        std::transform(sums.begin(), sums.end(), line, sums.begin(), std::plus{});
      }
      for (Index x = 0; x < shape.x; ++x) {
        const float* first = &sums[x * block[0]];
        const float mean = std::accumulate(first, first + block[0], 0.0F) / count;
        means.row(row)[x] = std::abs(mean) < 1e37F ? mean : 0;
      }
    }
  });
  return {std::move(means), map.after(cells)};
}

class Correlation {
 public:
  void add(double a, double b) {
    sums_ = {sums_[0] + a, sums_[1] + b, sums_[2] + a * a, sums_[3] + b * b, sums_[4] + a * b};
    ++count;
  }
  /// The first side's sum of squares about its mean.
  [[nodiscard]] double variation() const { return count > 0 ? sums_[2] - sums_[0] * sums_[0] / count : 0; }
  /// 0 if either side is flat.
  [[nodiscard]] double value() const {
    const double first = count * sums_[2] - sums_[0] * sums_[0];
    const double second = count * sums_[3] - sums_[1] * sums_[1];
    const double least = 1e-2 * count * count;
    return first > least && second > least ? (count * sums_[4] - sums_[0] * sums_[1]) / std::sqrt(first * second) : 0;
  }

  double count = 0;

 private:
  std::array<double, 5> sums_{};
};

/// A shift in millimetres, then a turn about each axis in radians.
using Pose = std::array<double, 6>;

/// Some cells of the earlier picture, to be laid on the later one.
class Comparison {
 public:
  Comparison(const Thumbnail& earlier, const Thumbnail& later, const Transform& start, Index most,
             const std::optional<Span>& ignored = {})
      : earlier_(earlier), later_(later), start_(start), to_later_(later.to_patient.inverse()) {
    const Shape shape = earlier.levels.shape();
    centre_ = start(earlier.to_patient(Span::of(Box::whole(shape)).middle()));
    const Index count = std::min(most, shape.size());
    for (Index k = 0; k < count; ++k) {
      // A large prime scatters the choice over all axes.
      const Index i = count == shape.size() ? k : k * 1'000'003 % shape.size();
      const Vector3 cell = position(i % shape.x, i / shape.x % shape.y, i / (shape.x * shape.y));
      const Vector3 p = earlier.to_patient(cell);
      const auto within = [&](int axis) { return ignored->low[axis] <= p[axis] && p[axis] <= ignored->high[axis]; };
      if (!ignored || !within(0) || !within(1) || !within(2)) samples_.emplace_back(cell, earlier.levels[i]);
    }
    const auto extent = [](const Thumbnail& picture) {
      const Shape cells = picture.levels.shape();
      return std::pow(mean_length(picture.to_patient, cells, cells), cells.z > 1 ? 3 : 2);
    };
    Correlation all;
    for (const auto& sample : samples_) all.add(sample.second, 0);
    const double share = std::min(1.0, extent(later) / extent(earlier));
    full_count_ = std::max(8.0, share * all.count);
    full_variation_ = std::max(1.0, share * all.variation());
  }

  [[nodiscard]] Transform motion(const Pose& pose) const {
    Transform result = Transform{{-centre_[0], -centre_[1], -centre_[2]}}.after(start_);
    for (int axis = 0; axis < 3; ++axis) {
      Transform turn;
      const int u = (axis + 1) % 3;
      const int v = (axis + 2) % 3;
      turn.steps[u][u] = turn.steps[v][v] = std::cos(pose[3 + axis]);
      turn.steps[u][v] = std::sin(pose[3 + axis]);
      turn.steps[v][u] = -turn.steps[u][v];
      result = turn.after(result);
    }
    return Transform{{centre_[0] + pose[0], centre_[1] + pose[1], centre_[2] + pose[2]}}.after(result);
  }

  [[nodiscard]] double score(const Pose& pose) const {
    const Transform map = cells_to_later(pose);
    Correlation both;
    for (const auto& [cell, level] : samples_) {
      if (const Vector3 p = map(cell); covers(later_.levels.shape(), p)) both.add(level, value_at(later_.levels, p));
    }
    return rated(both);
  }

  /// Any two bodies in air correlate well; their edges do not.
  [[nodiscard]] double likeness(const Pose& pose) const {
    const Transform map = cells_to_later(pose);
    Correlation both;
    for (const auto& sample : samples_) {
      for (int axis = 0; axis < 3; ++axis) {
        Vector3 next = sample.first;
        next[axis] += 2;
        const Vector3 from = map(sample.first);
        const Vector3 to = map(next);
        const Shape shape = later_.levels.shape();
        if (!covers(earlier_.levels.shape(), next) || !covers(shape, from) || !covers(shape, to)) continue;
        both.add(value_at(earlier_.levels, next) - sample.second,
                 value_at(later_.levels, to) - value_at(later_.levels, from));
      }
    }
    return both.value();
  }

  /// The `count` best shifts by whole cells of the later picture that are no neighbours of each other.
  [[nodiscard]] std::vector<Pose> best_shifts(Context& context, double most_mm, std::size_t count) const {
    const Shape shape = later_.levels.shape();
    const Transform map = cells_to_later({});
    std::vector<Voxel> cells;
    for (const auto& sample : samples_) {
      const Vector3 p = map(sample.first);
      cells.push_back({std::lround(p[0]), std::lround(p[1]), std::lround(p[2])});
    }
    if (cells.empty()) return {};
    const auto range = [&](int axis) {
      const auto [least, most] = std::ranges::minmax(cells, {}, [&](const Voxel& p) { return p[axis]; });
      const auto reach = static_cast<Index>(most_mm / step_lengths(later_.to_patient)[axis]);
      return Range{std::max(-most[axis], -reach), std::min(sizes_of(shape)[axis] - least[axis], reach + 1)};
    };
    std::vector<std::pair<double, Voxel>> shifts;
    for_each_node({range(0), range(1), range(2)}, [&](Index x, Index y, Index z) { shifts.push_back({0, {x, y, z}}); });
    parallel_for(context, std::ssize(shifts), 256, [&](Range part) {
      const Box whole = Box::whole(shape);
      for (auto& [value, shift] : std::span(shifts).subspan(part.begin, part.size())) {
        Correlation both;
        for (std::size_t i = 0; i < cells.size(); ++i) {
          const Voxel p{cells[i][0] + shift[0], cells[i][1] + shift[1], cells[i][2] + shift[2]};
          if (whole.z.contains(p[2]) && whole.y.contains(p[1]) && whole.x.contains(p[0]))
            both.add(samples_[i].second, later_.levels(p[0], p[1], p[2]));
        }
        value = rated(both);
      }
    });
    std::vector<Pose> poses;
    while (poses.size() < count && !shifts.empty()) {
      const Voxel best = std::ranges::max(shifts).second;
      const Vector3 mm = Transform{{}, later_.to_patient.steps}(position(best[0], best[1], best[2]));
      poses.push_back({mm[0], mm[1], mm[2], 0, 0, 0});
      std::erase_if(shifts, [&](const auto& other) {
        return std::ranges::all_of(std::array{0, 1, 2},
                                   [&](int i) { return std::abs(other.second[i] - best[i]) <= 2; });
      });
    }
    return poses;
  }

  /// Changes the first `freedom` numbers of the pose, in steps from one cell down to a sixteenth.
  [[nodiscard]] Pose improved(Pose pose, int freedom) const {
    const Shape shape = earlier_.levels.shape();
    const double radius_mm = mean_length(earlier_.to_patient, shape, shape) / 2;
    double best = score(pose);
    double step_mm = cell_mm(later_);
    for (int halvings = 0, rounds = 0; halvings < 5 && rounds < 100; ++rounds) {
      const double before = best;
      for (int k = 0; k < 2 * freedom; ++k) {
        Pose other = pose;
        other[k / 2] += (k % 2 == 0 ? step_mm : -step_mm) / (k < 6 ? 1 : radius_mm);
        if (const double value = score(other); value > best + 1e-6) std::tie(best, pose) = std::pair(value, other);
      }
      if (best > before) continue;
      step_mm /= 2;
      ++halvings;
    }
    return pose;
  }

 private:
  [[nodiscard]] Transform cells_to_later(const Pose& pose) const {
    return to_later_.after(motion(pose).after(earlier_.to_patient));
  }

  /// A small overlap matches well by chance, as does one that is mostly air, so it counts for less.
  [[nodiscard]] double rated(const Correlation& both) const {
    const double overlap = std::min({both.count / full_count_, both.variation() / full_variation_, 1.0});
    return overlap < kLeastOverlap ? -1 : both.value() - 0.2 * std::max(0.0, 0.6 - overlap) - 0.03 * (1 - overlap);
  }

  const Thumbnail& earlier_;
  const Thumbnail& later_;
  Transform start_;
  Transform to_later_;
  Vector3 centre_{};
  std::vector<std::pair<Vector3, float>> samples_;
  double full_count_ = 0;
  double full_variation_ = 0;
};

double overview_cell_mm(const Scan& scan) {
  const Shape shape = scan.pixels.shape;
  return mean_length(to_patient(scan), shape, shape) / (shape.z > 1 ? 48 : 64);
}

}  // namespace

Thumbnail thumbnail(Context& context, const Scan& scan, const Box& box, double cell_mm) {
  const Transform corner{position(box.x.begin, box.y.begin, box.z.begin)};
  Thumbnail picture = averaged(context, scan.pixels.crop(box), to_patient(scan).after(corner), cell_mm);
  std::vector<float> values(picture.levels.begin(), picture.levels.end());
  const auto ranked = [&](std::size_t rank) {
    std::ranges::nth_element(values, values.begin() + static_cast<Index>(rank));
    return values[rank];
  };
  const float low = ranked(values.size() / 200);
  const float range = std::max(ranked(values.size() - 1 - values.size() / 200) - low, 1e-30F);
  // Common intensities get more of the range, so that soft tissues differ beside air and bone.
  constexpr int kBins = 64;
  std::array<double, kBins + 1> starts{};
  const auto place = [&](float value) { return (kBins - 1e-3) * std::clamp((value - low) / range, 0.0F, 1.0F); };
  for (const float value : values) ++starts[static_cast<int>(place(value)) + 1];
  for (int bin = 0; bin < kBins; ++bin) starts[bin + 1] = starts[bin] + std::sqrt(starts[bin + 1]);
  for (float& level : picture.levels) {
    const auto bin = static_cast<int>(place(level));
    level = static_cast<float>(
        std::round(255 * std::lerp(starts[bin], starts[bin + 1], place(level) - bin) / starts.back()));
  }
  return picture;
}

Thumbnail overview(Context& context, const Scan& scan) {
  return thumbnail(context, scan, Box::whole(scan.pixels.shape), overview_cell_mm(scan));
}

Thumbnail surroundings(Context& context, const Scan& scan, const Span& bounds) {
  const Vector3 mm = step_lengths(to_patient(scan));
  double side_mm = 80;
  for (int i = 0; i < 3; ++i) side_mm = std::max(side_mm, 2 * mm[i] * (bounds.high[i] - bounds.low[i]));
  const Vector3 half{side_mm / 2 / mm[0], side_mm / 2 / mm[1], side_mm / 2 / mm[2]};
  return thumbnail(context, scan, Span{bounds.middle(), bounds.middle()}.widened(0, half).voxels(scan.pixels.shape),
                   side_mm / 24);
}

Match register_scan(Context& context, const Thumbnail& earlier, const Scan& scan) {
  const double width_mm = std::max(cell_mm(earlier), overview_cell_mm(scan) / 2);
  const Thumbnail later = thumbnail(context, scan, Box::whole(scan.pixels.shape), width_mm);
  const Thumbnail rough_earlier = averaged(context, earlier.levels, earlier.to_patient, 2 * width_mm);
  const Thumbnail rough_later = averaged(context, later.levels, later.to_patient, 2 * width_mm);
  const Comparison rough(rough_earlier, rough_later, {}, 1000);
  std::vector<Pose> poses = rough.best_shifts(context, 1e9, 6);
  // Both scans may have one frame of reference.
  poses.emplace_back();
  const Comparison fine(earlier, later, {}, 6000);
  std::vector<double> scores(poses.size());
  parallel_tasks(context, std::ssize(poses), [&](Index i, int /*worker*/) {
    poses[i] = fine.improved(rough.improved(poses[i], 6), 6);
    scores[i] = fine.score(poses[i]);
  });
  const Index best = std::ranges::max_element(scores) - scores.begin();
  return {fine.motion(poses[best]), scores[best] > 0 ? fine.likeness(poses[best]) : 0};
}

Match register_nearby(Context& context, const Thumbnail& earlier, const Span& ignored, const Scan& scan,
                      const Transform& motion) {
  const Span covered = Span::of(Box::whole(earlier.levels.shape())).moved(motion.after(earlier.to_patient));
  const Box box = covered.widened(0, {kMostBreathMm, kMostBreathMm, kMostBreathMm})
                      .moved(to_patient(scan).inverse())
                      .voxels(scan.pixels.shape);
  if (box.shape().size() == 0) return {motion, 0};
  const Thumbnail later = thumbnail(context, scan, box, cell_mm(earlier));
  const Comparison nearby(earlier, later, motion, 5000, ignored);
  // Along a vessel or a wall every shift fits, so a shift must be clearly better than none.
  Pose pose{};
  for (const Pose& shift : nearby.best_shifts(context, kMostBreathMm, 1)) {
    const Pose other = nearby.improved(shift, 3);
    if (1 - nearby.score(other) < 0.8 * (1 - nearby.score(pose))) pose = other;
  }
  return {nearby.motion(pose), nearby.likeness(pose)};
}

}  // namespace biokern::tumor
