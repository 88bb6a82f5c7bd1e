#include "lumen/summary.hpp"

#include <cmath>

#include "core/fail.hpp"

namespace biokern::lumen {
namespace {

constexpr double kReferenceReachMm = 10;
/// A lesion's frames have less than this share of the reference area.
constexpr double kNarrowed = 0.8;

/// The first of the frames in `range` that `admits` and that no other beats in `order`.
template <class Admits, class Order>
std::optional<Site> extreme(std::span<const Frame> frames, Range range, Admits admits, Order order) {
  std::optional<Site> best;
  for (Index i = std::max<Index>(range.begin, 0); i < std::min<Index>(range.end, std::ssize(frames)); ++i) {
    if (std::invoke(admits, frames[i]) && (!best || order(frames[i].area_mm2, best->area_mm2)))
      best = {i, frames[i].area_mm2};
  }
  return best;
}

class Vessel {
 public:
  Vessel(std::span<const Frame> frames, std::span<const Index> chosen)
      : frames_(frames), chosen_(chosen), is_taken_(frames.size()) {
    for (Index i = 0; i < std::ssize(frames); ++i) {
      if (frames[i].in_summary()) counted_.push_back(i);
    }
  }

  /// The minimum's own figures, and every lesion.
  Summary summarise() {
    Summary summary;
    std::vector<Index> by_area = counted_;
    std::ranges::stable_sort(by_area, {}, [&](Index i) { return frames_[i].area_mm2; });
    for (const Index frame : by_area) {
      if (is_taken_[frame]) continue;
      const bool is_minimum = frame == by_area.front();
      const Lesion lesion = around(frame, is_minimum);
      if (is_minimum) static_cast<Lesion&>(summary) = lesion;
      if (lesion.frames.size() == 0) continue;
      std::fill(is_taken_.begin() + lesion.frames.begin, is_taken_.begin() + lesion.frames.end, true);
      summary.lesions.push_back(lesion);
    }
    std::ranges::sort(summary.lesions, {}, [](const Lesion& lesion) { return lesion.frames.begin; });
    return summary;
  }

 private:
  /// The last frame from `frame` on, within `reach`, before one that is smaller or in another lesion.
  [[nodiscard]] Index limit(Index frame, Index move, Range reach) const {
    Index last = frame;
    for (Index i = frame + move; reach.contains(i); i += move) {
      if (is_taken_[i] || (frames_[i].in_summary() && frames_[i].area_mm2 < frames_[frame].area_mm2)) break;
      last = i;
    }
    return last;
  }

  [[nodiscard]] Lesion around(Index frame, bool is_minimum) const {
    const double area = frames_[frame].area_mm2;
    Lesion lesion{.minimum = Site{frame, area}, .cautions = {.doubtful_minimum = frames_[frame].flagged()}};
    const auto is_end = [&](Index i) { return i == counted_.front() || i == counted_.back(); };
    const bool is_chosen = !chosen_.empty() && (is_minimum || (chosen_.front() < frame && frame < chosen_.back()));
    References references;
    if (is_chosen) {
      references = References::of(frames_, chosen_, frame);
    } else {
      const Range reach = frames_near(frames_, frame, kReferenceReachMm);
      references =
          References::largest(frames_, {limit(frame, -1, reach), frame}, {frame + 1, limit(frame, 1, reach) + 1});
    }
    lesion.reference_before = references.before;
    lesion.reference_after = references.after;
    lesion.cautions.pullback_end = is_end(frame) && counted_.size() > 1;
    for (const auto& site : {references.before, references.after}) {
      lesion.cautions.doubtful_reference |= site && frames_[site->frame].flagged();
      lesion.cautions.pullback_end |= site && !is_chosen && is_end(site->frame);
    }
    const std::optional<double> reference = references.mean();
    if (!reference) return lesion;
    lesion.area_stenosis = 1 - area / *reference;
    lesion.diameter_stenosis = 1 - std::sqrt(area) / references.mean(0.5).value_or(NAN);

    // Frames outside the summary neither end the lesion nor extend it.
    const auto end_of = [&](Index move) {
      Index end = frame;
      for (Index i = frame; i >= 0 && i < std::ssize(frames_) && !is_taken_[i]; i += move) {
        if (!frames_[i].in_summary()) continue;
        if (frames_[i].area_mm2 >= kNarrowed * *reference) break;
        end = i;
      }
      lesion.cautions.pullback_end |= is_end(end);
      return end;
    };
    if (area < kNarrowed * *reference && (is_minimum || stands_apart(lesion)))
      lesion.frames = {end_of(-1), end_of(1) + 1};
    if (!std::isnan(frames_[frame].length_mm)) lesion.lesion_length_mm = length_mm(frames_, lesion.frames);
    return lesion;
  }

  /// A taper, or the flank of a tighter lesion, does not widen again on both sides.
  [[nodiscard]] bool stands_apart(const Lesion& lesion) const {
    const Site minimum = lesion.minimum.value_or(Site{});
    const auto widens = [&](const std::optional<Site>& reference, Index move) {
      if (!reference) return false;
      const Index end =
          limit(minimum.frame, move,
                {std::min(minimum.frame, reference->frame), std::max(minimum.frame, reference->frame) + 1});
      const auto [first, last] = std::minmax(minimum.frame, end);
      const auto widest = extreme(frames_, {first, last + 1}, &Frame::in_summary, std::greater{});
      return widest && minimum.area_mm2 < kNarrowed * widest->area_mm2;
    };
    return widens(lesion.reference_before, -1) && widens(lesion.reference_after, 1);
  }

  std::span<const Frame> frames_;
  std::span<const Index> chosen_;
  std::vector<Index> counted_;
  std::vector<bool> is_taken_;
};

}  // namespace

References References::largest(std::span<const Frame> frames, Range before, Range after) {
  const auto is_plain = [](const Frame& frame) {
    return frame.in_summary() && !(frame.flagged() && frame.doubts.side_branch);
  };
  const auto within = [&](Range range) {
    const auto plain = extreme(frames, range, is_plain, std::greater{});
    return plain ? plain : extreme(frames, range, &Frame::in_summary, std::greater{});
  };
  return {within(before), within(after)};
}

References References::of(std::span<const Frame> frames, std::span<const Index> chosen, Index middle) {
  const auto site = [&](Index frame) { return Site{frame, frames[frame].area_mm2}; };
  if (chosen.size() > 1) return {site(chosen.front()), site(chosen.back())};
  return chosen.front() <= middle ? References{.before = site(chosen.front())}
                                  : References{.after = site(chosen.front())};
}

std::optional<double> References::mean(double power) const {
  if (before && after) return (std::pow(before->area_mm2, power) + std::pow(after->area_mm2, power)) / 2;
  if (const auto& only = before ? before : after) return std::pow(only->area_mm2, power);
  return {};
}

void place_frames(std::span<Frame> frames, double pitch_mm) {
  for (Index i = 0; i < std::ssize(frames); ++i) {
    frames[i].position_mm = static_cast<double>(i) * pitch_mm;
    frames[i].length_mm = pitch_mm;
  }
}

void place_frames(std::span<Frame> frames, std::span<const double> positions_mm) {
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (positions_mm.size() != frames.size() || !std::ranges::all_of(positions_mm, is_finite) ||
      !std::ranges::is_sorted(positions_mm))
    refuse("the pullback needs one position for each frame, in rising order; give --frame-pitch");
  for (Index i = 0; i < std::ssize(frames); ++i) {
    const Index before = std::max<Index>(i - 1, 0);
    const Index after = std::min<Index>(i + 1, std::ssize(frames) - 1);
    frames[i].position_mm = positions_mm[i];
    frames[i].length_mm = (positions_mm[after] - positions_mm[before]) / static_cast<double>(after - before);
  }
}

double length_mm(std::span<const Frame> frames, Range range) {
  double sum = 0;
  for (const Frame& frame : frames.subspan(range.begin, range.size())) sum += frame.length_mm;
  // Without the rounding errors of the sum.
  return std::round(sum * 1e9) / 1e9;
}

Range frames_near(std::span<const Frame> frames, Index frame, double reach_mm) {
  const double own = frames[frame].position_mm;
  if (std::isnan(own)) return {frame, frame + 1};
  reach_mm += 1e-6;
  return {std::ranges::lower_bound(frames, own - reach_mm, {}, &Frame::position_mm) - frames.begin(),
          std::ranges::upper_bound(frames, own + reach_mm, {}, &Frame::position_mm) - frames.begin()};
}

Summary summarise(std::span<const Frame> frames, std::span<const Index> chosen) {
  Summary summary = Vessel(frames, chosen).summarise();
  if (!summary.minimum) return summary;
  const auto is_hidden = [](const Frame& frame) { return !frame.excluded && !frame.in_summary(); };
  const auto hidden = extreme(frames, {0, std::ssize(frames)}, is_hidden, std::less{});
  if (hidden && hidden->area_mm2 < summary.minimum->area_mm2) summary.flagged_minimum = hidden;
  double volume = 0;
  for (const Frame& frame : frames) volume += frame.in_summary() ? frame.area_mm2 * frame.length_mm : 0;
  if (!std::isnan(volume)) summary.volume_mm3 = volume;
  return summary;
}

}  // namespace biokern::lumen
