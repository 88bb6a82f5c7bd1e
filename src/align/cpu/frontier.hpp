// A stretch of one row of the matrix, which the sliding window moves down a strip at a time.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "align/cpu/lanes.hpp"
#include "align/cpu/pipeline.hpp"
#include "align/cpu/strip.hpp"

namespace biokern::align::cpu {

/// A cell that a path must reach with G at least `value`.
struct Goal {
  int row;
  int column;
  Score value;
  /// What the overhangs add by which a path may reach it from its column or row.
  Overhang down;
  Overhang right;

  /// The most that G can still gain with so many rows and columns left. `start` is the slope down column 0, if there.
  [[nodiscard]] Score promise(Score top, Score rows, Score columns, int start = 0) const {
    const Score slope = rows > columns ? std::max(down.slope, start) : right.slope;
    return top * std::min(rows, columns) + slope * std::abs(rows - columns) + std::max(down.bonus(), right.bonus());
  }
};

/// Where a frontier lies, and its ends. It covers the columns `low` to `high`, both included.
struct Extent {
  int row = 0;
  int low = 0;
  int high = 0;
  /// G at `low` and at `high`.
  Score first = 0;
  Score last = 0;
  /// F below the first cell, and E right of the last, less G of that cell.
  int first_gap = 0;
  int last_gap = 0;
};

/// A frontier put aside, to recompute the rows below it later.
template <class T>
struct Checkpoint {
  Extent extent;
  std::vector<T> steps;
  std::vector<T> gaps;

  [[nodiscard]] Score value_at(int column) const {
    return std::accumulate(steps.begin(), steps.begin() + (column - extent.low), extent.first);
  }
};

/// Beyond its columns the frontier assumes plain gaps. Every value is thus the score of a real path, and is exact on
/// the best paths as long as those stay inside; the bounds of shifted.hpp hold too.
template <class T>
class Frontier {
 public:
  /// The ramps at the sides of a narrower tile would cost too much.
  static constexpr int kNarrowestTile = 1024;

  Frontier(const Shifted& scoring, Codes query, Codes target, Scratch& scratch)
      : context_(*scratch.context),
        scoring_(scoring),
        query_(query),
        target_(target),
        strip_height_(kRowsPerLane * lane_count(scoring)) {
    const Index room = std::ssize(target) + kEdgeMargin;
    steps_ = scratch.cells.reserve<T>(*scratch.context, 2 * room);
    gaps_ = steps_ + room;
  }

  [[nodiscard]] const Extent& extent() const { return at_; }
  /// G at `column`, less G at the column before.
  [[nodiscard]] int step(int column) const { return steps_[column - 1]; }
  /// The same down the last column of the latest descent, from 0.
  [[nodiscard]] int side_step(int row) const { return side_steps_[row]; }

  /// Becomes all of row 0.
  void start() {
    const int columns = static_cast<int>(target_.size());
    at_ = {.high = columns, .last = scoring_.target_start(Score{columns})};
    write_gap(0, columns, scoring_.target_start.difference(1), scoring_.target_start.slope);
  }

  [[nodiscard]] Checkpoint<T> save() const {
    return {at_,
            {steps_ + at_.low, steps_ + at_.high},
            {gaps_ + at_.low, gaps_ + (scoring_.is_affine() ? at_.high : at_.low)}};
  }

  void restore(const Checkpoint<T>& saved) {
    at_ = saved.extent;
    std::ranges::copy(saved.steps, steps_ + at_.low);
    std::ranges::copy(saved.gaps, gaps_ + at_.low);
  }

  /// Moves `low` to the right, if at all, and `high` either way.
  void cover(int low, int high) {
    if (high > at_.high) {
      write_gap(at_.high, high, at_.last_gap, 0);
      at_.last += at_.last_gap;
    } else {
      at_.last -= std::accumulate(steps_ + high, steps_ + at_.high, Score{0});
    }
    at_.high = high;
    if (low <= at_.low) return;
    at_.first = std::accumulate(steps_ + at_.low, steps_ + low, at_.first);
    at_.first_gap = scoring_.is_affine() ? gaps_[low - 1] - steps_[low - 1] : 0;
    at_.low = low;
  }

  /// Covers just the columns in which a path to `goal` may cross the next `height` rows. False if there is none.
  [[nodiscard]] bool narrow(Goal goal, int height) {
    const int rows_left = goal.row - at_.row;
    const Score top = scoring_.top;
    // No step raises G but a diagonal one, by at most `top`, or one along a cheap overhang.
    const Overhang start = scoring_.query_start;
    const auto is_live = [&](int column, Score value) {
      if (column == 0)
        return value + start.bonus() + goal.promise(top, rows_left, goal.column, start.slope) >= goal.value;
      return value + goal.promise(top, rows_left, goal.column - column) >= goal.value;
    };
    int right = std::min(at_.high, goal.column);
    if (right < at_.low) return false;
    Score right_value = at_.last - std::accumulate(steps_ + right, steps_ + at_.high, Score{0});
    for (; !is_live(right, right_value); right_value -= steps_[--right]) {
      if (right == at_.low) return false;
    }
    int left = at_.low;
    for (Score value = at_.first; !is_live(left, value); value += steps_[left++]) {
    }
    // Along a row, G never falls more than `open` below an earlier value.
    Score most = right_value + scoring_.open;
    if (left == 0) most = std::max(most, at_.first + start.bonus());
    // After these rows a path needs so many columns, even if it has only matches here and there.
    const Score need = goal.value - most - top * height - goal.promise(top, 0, 0);
    const Score rows_after = rows_left - height;
    const Score slope = goal.down.slope;
    const Score columns = need > top * rows_after ? need / top : (need - slope * rows_after) / (top - slope);
    const Score reach = goal.column - std::max<Score>(columns, 0);
    const int low = std::max(left - 1, at_.low);
    cover(low, static_cast<int>(std::min<Score>(std::max<Score>(reach, low + 1), goal.column)));
    return true;
  }

  /// Moves down by `height` rows; with `directions`, at most one strip.
  void descend(int height, int threads = 1, std::uint8_t* directions = nullptr) {
    side_steps_.assign(height, static_cast<T>(at_.low == 0 ? scoring_.query_start.slope : 0));
    side_steps_[0] = static_cast<T>(at_.low == 0 ? scoring_.query_start.difference(at_.row + 1) : at_.first_gap);
    side_gaps_.resize(height);
    std::ranges::transform(side_steps_, side_gaps_.begin(),
                           [&](T step) { return static_cast<T>(step - scoring_.open); });
    at_.first = std::accumulate(side_steps_.begin(), side_steps_.end(), at_.first);
    const auto slide_tile = [&](int top, int begin, int end) {
      slide(scoring_, Strip<T>{query_.subspan(at_.row + top, std::min(strip_height_, height - top)),
                               target_.subspan(begin, end - begin), steps_ + begin, gaps_ + begin, &side_steps_[top],
                               &side_gaps_[top], directions});
    };
    if (height <= strip_height_) {
      slide_tile(0, at_.low, at_.high);
    } else {
      const int width = at_.high - at_.low;
      const int tile = divide_up(width, std::clamp(width / kNarrowestTile, 1, 4 * threads));
      in_pipeline(context_, divide_up(height, strip_height_), threads, [&](int strip, Turn& turn, int /*worker*/) {
        for (int begin = at_.low; begin < at_.high; begin += tile) {
          const int end = std::min(begin + tile, at_.high);
          turn.await(end);
          slide_tile(strip * strip_height_, begin, end);
          turn.pass(end);
        }
      });
    }
    at_.last = std::accumulate(side_steps_.begin(), side_steps_.begin() + height, at_.last);
    at_.first_gap = 0;
    at_.last_gap = side_gaps_[height - 1] - side_steps_[height - 1];
    at_.row += height;
  }

 private:
  void write_gap(int begin, int end, int first_step, int step) {
    std::fill(steps_ + begin, steps_ + end, static_cast<T>(step));
    std::fill(gaps_ + begin, gaps_ + end, static_cast<T>(step - scoring_.open));
    steps_[begin] = static_cast<T>(first_step);
    gaps_[begin] = static_cast<T>(first_step - scoring_.open);
  }

  Context& context_;
  const Shifted& scoring_;
  Codes query_;
  Codes target_;
  int strip_height_;
  Extent at_;
  /// Element j belongs to column j + 1.
  T* steps_;
  T* gaps_;
  std::vector<T> side_steps_;
  std::vector<T> side_gaps_;
};

}  // namespace biokern::align::cpu
