// Finding the palette, the catheter's axis and its sheath in a few frames.
#include <cmath>

#include "core/parallel.hpp"
#include "lumen/job.hpp"

namespace biokern::lumen {
namespace {

constexpr int kDirections = 32;
constexpr double kUsualSheathMm = 0.45;
/// Real catheters reach a coherence of 0.27 to 0.46. The best of many places in other pictures comes close to that, so
/// only the middle of the frame, where a catheter is expected, is believed below it.
constexpr double kClearCoherence = 0.25;
constexpr double kExpectedCoherence = 0.18;
/// A cropped export may have its middle this far from the axis.
constexpr double kCentralMm = 0.25;

class Samples {
 public:
  Samples(Context& context, const Pullback& pullback, double pixel_mm) : pullback_(pullback), pixel_mm_(pixel_mm) {
    const Index count = std::min<Index>(pullback.shape.z, 5);
    copies_.resize(static_cast<std::size_t>(count));
    frames_.resize(copies_.size());
    parallel_for(context, count, pullback.read ? 1 : count, [&](Range part) {
      for (Index i = part.begin; i < part.end; ++i) {
        frames_[i] = host_frame(context, pullback, (2 * i + 1) * pullback.shape.z / (2 * count), copies_[i]);
      }
    });
  }

  /// The first rule under which nearly all of the lit pixels around `centre` are picture.
  [[nodiscard]] Overlay overlay(Point centre) const {
    if (pullback_.channels == 1) return Overlay::none;
    int lit = 0;
    int sepia = 0;
    int neutral = 0;
    for_each_around(centre, 0.5, 2.5, 0.1, [&](int /*ring*/, const Byte* p) {
      if (std::max({p[0], p[1], p[2]}) < 48) return;
      ++lit;
      sepia += p[0] > p[2] + 24 && grey_of(p[0], p[1], p[2], Overlay::on_sepia) != kMarked ? 1 : 0;
      neutral += grey_of(p[0], p[1], p[2], Overlay::on_grey) != kMarked ? 1 : 0;
    });
    if (sepia * 10 > lit * 9) return Overlay::on_sepia;
    return neutral * 10 > lit * 8 ? Overlay::on_grey : Overlay::none;
  }

  /// From 0 to 1: how well the changes of brightness along the rays agree between directions.
  [[nodiscard]] double coherence(Point centre) const {
    constexpr int kRings = 24;
    constexpr double kStepMm = 0.02;
    std::array<double, kRings> sums{};
    double power = 1;
    for (int direction = 0; direction < kDirections; ++direction) {
      const Point unit = locate({}, {}, {}, 360.0 * (direction + 0.5) / kDirections, kStepMm / pixel_mm_);
      std::array<double, kRings + 2> values{};
      for (int ring = 0; ring < kRings + 2; ++ring) {
        values[ring] = mean_at({centre.x + unit.x * (ring + 3), centre.y + unit.y * (ring + 3)});
      }
      for (int ring = 0; ring < kRings; ++ring) {
        // The limit keeps the wire and burned-in marks from outweighing the rings.
        const double change = std::clamp(values[ring + 2] - values[ring], -24.0, 24.0);
        sums[ring] += change;
        power += change * change;
      }
    }
    // A round spot agrees well too, but only rings both rise and fall.
    std::array<double, 2> agreeing{};
    for (const double sum : sums) agreeing[sum > 0 ? 1 : 0] += sum * sum;
    return 2 * std::ranges::min(agreeing) / kDirections / power;
  }

  /// Climbs to the nearest maximum of the coherence.
  [[nodiscard]] Point settle(Point centre) const {
    double best = coherence(centre);
    for (const double step_mm : {0.02, 0.02, 0.01, 0.005}) {
      const Point from = centre;
      for (const double degrees : {0, 90, 180, 270}) {
        const Point next = locate({}, from, {}, degrees, step_mm / pixel_mm_);
        const double score = coherence(next);
        if (score <= best) continue;
        best = score;
        centre = next;
      }
    }
    return centre;
  }

  /// The most coherent of the places around `middle`.
  [[nodiscard]] Point best_near(Point middle) const {
    constexpr int kSteps = 6;
    const double step = kCentralMm / kSteps / pixel_mm_;
    std::vector<Point> places;
    for (int y = -kSteps; y <= kSteps; ++y) {
      for (int x = -kSteps; x <= kSteps; ++x) places.push_back({middle.x + x * step, middle.y + y * step});
    }
    return std::ranges::max(places, {}, [&](Point place) { return coherence(place); });
  }

  /// Places that many edges within a sheath's radius point at, the likeliest first.
  [[nodiscard]] std::vector<Point> ring_centres() const {
    const double cell = std::max(0.03 / pixel_mm_, 1.0);
    const auto cells = [&](Index size) { return static_cast<Index>(static_cast<double>(size) / cell) + 1; };
    const Shape shape{cells(pullback_.shape.x), cells(pullback_.shape.y)};
    const auto place = [&](Index x, Index y) {
      return Point{static_cast<double>(x) * cell, static_cast<double>(y) * cell};
    };
    Image<float> coarse(shape);
    for (Index i = 0; i < shape.size(); ++i) coarse[i] = static_cast<float>(mean_at(place(i % shape.x, i / shape.x)));
    Image<float> votes(shape);
    const auto reach = static_cast<int>(0.5 / pixel_mm_ / cell);
    for (Index y = 1; y + 1 < shape.y; ++y) {
      for (Index x = 1; x + 1 < shape.x; ++x) {
        const auto sobel = [&](Index dx, Index dy) {
          const auto change = [&](Index k) {
            return coarse(x + dx + k * dy, y + dy + k * dx) - coarse(x - dx + k * dy, y - dy + k * dx);
          };
          return change(-1) + 2 * change(0) + change(1);
        };
        const float gx = sobel(1, 0);
        const float gy = sobel(0, 1);
        const float size = std::hypot(gx, gy);
        for (int k = -reach; k <= reach && size > 24; ++k) {
          const Index vx = x + std::lround(static_cast<float>(k) * gx / size);
          const Index vy = y + std::lround(static_cast<float>(k) * gy / size);
          if (std::abs(k) > 2 && vx >= 0 && vx < shape.x && vy >= 0 && vy < shape.y) votes(vx, vy) += 1;
        }
      }
    }
    std::vector<Point> centres;
    while (centres.size() < 12) {
      const Index peak = std::ranges::max_element(votes) - votes.begin();
      const Index px = peak % shape.x;
      const Index py = peak / shape.x;
      centres.push_back(place(px, py));
      for (Index y = std::max<Index>(py - 3, 0); y < std::min(py + 4, shape.y); ++y) {
        std::fill(&votes(std::max<Index>(px - 3, 0), y), votes.row(y) + std::min(px + 4, shape.x), 0.0F);
      }
    }
    return centres;
  }

  /// The outermost clear fall of the brightness that most directions and frames share.
  [[nodiscard]] double sheath_radius_mm(Point centre) const {
    constexpr double kFirstMm = 0.28;
    std::vector<std::vector<int>> rings(36);
    for_each_around(centre, kFirstMm, kFirstMm + 35.5 * kSampleMm, kSampleMm,
                    [&](int ring, const Byte* p) { rings[ring].push_back(grey(p)); });
    std::vector<int> profile;
    for (auto& ring : rings) {
      const auto middle = ring.begin() + std::ssize(ring) / 2;
      std::ranges::nth_element(ring, middle);
      profile.push_back(*middle);
    }
    const auto fall = [&](Index i) { return profile[i - 2] - profile[i + 2]; };
    int steepest = 0;
    for (Index i = 2; i < std::ssize(profile) - 2; ++i) steepest = std::max(steepest, fall(i));
    for (Index i = std::ssize(profile) - 3; i > 2 && steepest >= 8; --i) {
      if (fall(i) * 5 >= steepest && fall(i) > fall(i - 1)) return kFirstMm + static_cast<double>(i) * kSampleMm;
    }
    return kUsualSheathMm;
  }

 private:
  [[nodiscard]] Index offset_of(Point p) const {
    const auto nearest = [](double position, Index size) {
      return std::clamp<Index>(static_cast<Index>(std::nearbyint(position)), 0, size - 1);
    };
    return (nearest(p.y, pullback_.shape.y) * pullback_.shape.x + nearest(p.x, pullback_.shape.x)) * pullback_.channels;
  }
  [[nodiscard]] int grey(const Byte* p) const {
    return pullback_.channels == 1 ? *p : grey_of(p[0], p[1], p[2], Overlay::none);
  }
  [[nodiscard]] double mean_at(Point p) const {
    const Index offset = offset_of(p);
    int sum = 0;
    for (const Byte* frame : frames_) sum += grey(frame + offset);
    return sum / static_cast<double>(frames_.size());
  }

  void for_each_around(Point centre, double first_mm, double end_mm, double step_mm,
                       FunctionRef<void(int ring, const Byte* pixel)> visit) const {
    for (int ring = 0; first_mm + ring * step_mm < end_mm; ++ring) {
      for (int direction = 0; direction < kDirections; ++direction) {
        const Index offset =
            offset_of(locate(pullback_.shape, centre, pullback_.polar, 360.0 * (direction + 0.5) / kDirections,
                             (first_mm + ring * step_mm) / pixel_mm_));
        for (const Byte* frame : frames_) visit(ring, frame + offset);
      }
    }
  }

  const Pullback& pullback_;
  double pixel_mm_;
  std::vector<Image<Byte>> copies_;
  std::vector<const Byte*> frames_;
};

}  // namespace

Survey survey(Context& context, const Pullback& pullback, double pixel_mm, std::optional<Point> centre) {
  const Samples samples(context, pullback, pixel_mm);
  Survey result{.centre = centre.value_or(Point{}), .found_catheter = true};
  if (!centre && !pullback.polar) {
    const Point middle{static_cast<double>(pullback.shape.x - 1) / 2, static_cast<double>(pullback.shape.y - 1) / 2};
    const Point near_middle = samples.settle(middle);
    const double expected = samples.coherence(near_middle);
    result = expected > kExpectedCoherence ? Survey{.centre = near_middle, .found_catheter = true}
                                           : Survey{.centre = middle};
    double best = expected;
    std::vector<Point> starts;
    if (expected < kClearCoherence) {
      starts = samples.ring_centres();
      starts.push_back(samples.best_near(middle));
    }
    for (const Point start : starts) {
      const Point settled = samples.settle(start);
      const double score = samples.coherence(settled);
      if (score <= std::max(best, kClearCoherence)) continue;
      best = score;
      result = {.centre = settled, .found_catheter = true};
    }
  }
  result.overlay = samples.overlay(result.centre);
  result.sheath_radius_mm = samples.sheath_radius_mm(result.centre);
  return result;
}

}  // namespace biokern::lumen
