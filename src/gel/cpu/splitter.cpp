#include "gel/cpu/splitter.hpp"

namespace biokern::gel {
namespace {

/// One raster pass forwards over the steps back, and one backwards over the steps on. Returns whether a value fell.
template <class T>
bool sweep(const Mask& mask, std::vector<T>& values, T unit) {
  bool changed = false;
  const auto relax = [&](Index cell, int first_step) {
    if (mask.inside[cell] == 0) return;
    T best = values[cell];
    for (int i = first_step; i < first_step + 4; ++i)
      best = std::min<T>(best, values[cell + mask.steps[i].offset] + unit * mask.steps[i].length);
    changed |= best != values[cell];
    values[cell] = best;
  };
  for (Index cell = 0; cell < std::ssize(values); ++cell) relax(cell, 0);
  for (Index cell = std::ssize(values) - 1; cell >= 0; --cell) relax(cell, 4);
  return changed;
}

}  // namespace

void Splitter::measure_depth(const Mask& mask) {
  depth_ = mask.inside;
  for (int& depth : depth_) depth <<= 30;
  sweep(mask, depth_, 1);  // A shortest way out is straight, so two passes are exact.
}

bool Splitter::survives(const Mask& mask, int peak, int h) {
  const int lowest = std::max(1, depth_[peak] - h);
  visited_[peak] = ++visit_;
  region_ = {peak};
  for (std::size_t next = 0; next < region_.size(); ++next) {
    for (const Mask::Step step : mask.steps) {
      const int other = region_[next] + step.offset;
      if (depth_[other] < lowest || visited_[other] == visit_) continue;
      if (std::pair(depth_[other], peak) > std::pair(depth_[peak], other)) return false;
      visited_[other] = visit_;
      region_.push_back(other);
    }
  }
  return true;
}

int Splitter::split(const Mask& mask, std::vector<int>& parts) {
  measure_depth(mask);
  visited_.assign(depth_.size(), visit_ = 0);
  peaks_.clear();
  for (const int cell : mask.cells) {
    const auto is_lower = [&](Mask::Step step) {
      return depth_[cell + step.offset] < depth_[cell] + (step.offset > 0 ? 1 : 0);
    };
    if (std::ranges::all_of(mask.steps, is_lower)) peaks_.push_back(cell);
  }
  // A peak that is lost at one h is lost at every greater one.
  int h = 0;
  for (; peaks_.size() > 1; h += kStraightStep) {
    survivors_ = peaks_;
    std::erase_if(survivors_, [&](int peak) { return !survives(mask, peak, h + kStraightStep); });
    if (survivors_.size() < 2) break;
    peaks_ = survivors_;
  }
  parts.assign(mask.cells.size(), 0);
  if (h == 0) return 1;

  // The distance to the nearest marker, above that marker's number.
  constexpr std::uint64_t kUnit = std::uint64_t{1} << 32;
  std::ranges::sort(peaks_);
  nearest_.assign(depth_.size(), std::uint64_t{1} << 63);
  for (std::size_t marker = 0; marker < peaks_.size(); ++marker) {
    survives(mask, peaks_[marker], h);
    for (const int cell : region_) nearest_[cell] = marker;
  }
  while (sweep(mask, nearest_, kUnit)) {
  }
  std::ranges::transform(mask.cells, parts.begin(), [&](int cell) { return static_cast<int>(nearest_[cell] % kUnit); });
  return static_cast<int>(peaks_.size());
}

}  // namespace biokern::gel
