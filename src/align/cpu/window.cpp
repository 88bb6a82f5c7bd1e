#include "align/cpu/window.hpp"

#include <optional>

#include "align/cpu/frontier.hpp"
#include "align/cpu/lanes.hpp"

namespace biokern::align::cpu {
namespace {

/// Evenly spaced checkpoints in bounded memory: when that runs out, every other one goes.
template <class T>
class Checkpoints {
 public:
  void offer(const Frontier<T>& frontier) {
    constexpr std::size_t kBudget = std::size_t{16} << 20;
    constexpr std::size_t kFewest = 16;
    if (offered_++ % stride_ != 0) return;
    saved_.push_back(frontier.save());
    bytes_ += bytes_of(saved_.back());
    if (bytes_ <= kBudget || saved_.size() < kFewest) return;
    bytes_ = bytes_of(saved_.front());
    for (std::size_t i = 2; i < saved_.size(); i += 2) {
      saved_[i / 2] = std::move(saved_[i]);
      bytes_ += bytes_of(saved_[i / 2]);
    }
    saved_.resize((saved_.size() + 1) / 2);
    stride_ *= 2;
  }

  [[nodiscard]] std::span<const Checkpoint<T>> all() const { return saved_; }

 private:
  static std::size_t bytes_of(const Checkpoint<T>& saved) {
    return (saved.steps.size() + saved.gaps.size()) * sizeof(T);
  }

  std::vector<Checkpoint<T>> saved_;
  std::size_t bytes_ = 0;
  Index offered_ = 0;
  Index stride_ = 1;
};

template <class T>
class Aligner {
 public:
  Aligner(Job& job, Pair pair, Scratch& scratch)
      : job_(job),
        pair_(pair),
        scoring_(*job.shifted),
        scratch_(scratch),
        rows_(job.rows(pair)),
        columns_(job.columns(pair)),
        lanes_(lane_count(scoring_)),
        height_(kRowsPerLane * lanes_),
        frontier_(scoring_, job.queries[pair.query], job.targets[pair.target], scratch) {}

  void align(bool banded, int threads) {
    threads_ = threads;
    Checkpoints<T> checkpoints;
    const Finish finish = banded ? fill_band(checkpoints) : fill(&checkpoints, threads_, [](int) { return true; });
    if (finish.value < job_.shifted_floor(pair_)) {
      job_.result.scores[pair_.index] = kBelowFloor;
      return;
    }
    job_.set_shifted_score(pair_, finish.value);
    if (!job_.traces()) return;
    begin_walk(finish);
    retrace(checkpoints.all());
    end_walk();
  }

  void trace(Finish finish, std::span<const RowCell> cells, int stride) {
    begin_walk(finish);
    for (int k = (walk_->row() - 1) / stride; k > 0; --k) {
      const Checkpoint<T> saved = from_row(k * stride, cells.subspan(Index{k - 1} * columns_, columns_));
      retrace({&saved, 1});
    }
    frontier_.start();
    const Checkpoint<T> saved = frontier_.save();
    retrace({&saved, 1});
    end_walk();
  }

 private:
  [[nodiscard]] int row() const { return frontier_.extent().row; }
  /// The height of the next strip on the way to row `end`.
  [[nodiscard]] int strip_to(int end) const {
    scratch_.context->check_cancelled();
    return std::min(height_, end - row());
  }

  void report_progress() const {
    if (job_.result.scores.size() == 1) scratch_.context->progress("aligning", static_cast<double>(row()) / rows_);
  }

  /// Descends while `cover(height)` finds columns for the next rows, and returns the best finish on the way.
  Finish fill(Checkpoints<T>* checkpoints, int threads, FunctionRef<bool(int)> cover) {
    frontier_.start();
    const Extent& at = frontier_.extent();
    Finish down;
    down.offer(at.last + scoring_.query_end(Score{rows_}), 0, columns_);
    while (row() < rows_) {
      // Threads need several strips at once, but a band widens by their height.
      const int width = at.high - at.low;
      const bool is_shared = threads > 1 && width >= 4 * Frontier<T>::kNarrowestTile && row() > 0;
      const int strips = is_shared ? std::min(4 * threads, width / (4 * height_)) : 1;
      const int height = std::min(strips * strip_to(rows_), rows_ - row());
      if (!cover(height)) return down;
      if (checkpoints) report_progress();
      if (checkpoints && job_.traces()) checkpoints->offer(frontier_);
      const int top = row();
      Score value = at.last;
      frontier_.descend(height, threads);
      for (int i = top + 1; at.high == columns_ && i <= row(); ++i) {
        value += frontier_.side_step(i - top - 1);
        down.offer(value + scoring_.query_end(Score{rows_ - i}), i, columns_);
      }
    }
    Finish finish;
    Score value = at.first;
    for (int j = at.low; j <= std::min(at.high, columns_ - 1); ++j) {
      finish.offer(value + scoring_.target_end(Score{columns_ - j}), rows_, j);
      if (j < at.high) value += frontier_.step(j + 1);
    }
    finish.offer(down.value, down.row, down.column);
    return finish;
  }

  /// G of a good path, from a narrow band that follows each row's most promising cell.
  Score guess() {
    const int margin = std::clamp(std::min(rows_, columns_) / 32, 64, 768);
    // Where the target may overhang, the first strip looks for the start in all of it.
    const bool looks_first = !scoring_.is_charged(scoring_.target_start);
    return fill(nullptr, 1,
                [&](int height) {
                  if (looks_first && row() == 0) return true;
                  // Left of a good path G rises by about a match for each column, and right of it hardly at all.
                  const Score slope =
                      looks_first && row() == height_ ? 2 * scoring_.target_start.slope : scoring_.match;
                  const Extent at = frontier_.extent();
                  int centre = at.low;
                  Score best = 0;
                  Score value = 0;
                  for (int j = at.low + 1; j <= at.high; ++j) {
                    value += 2 * frontier_.step(j) - slope;
                    centre = value > best ? j : centre;
                    best = std::max(best, value);
                  }
                  frontier_.cover(centre - margin, std::min(centre + height + margin, columns_));
                  return true;
                })
        .value;
  }

  Finish fill_band(Checkpoints<T>& checkpoints) {
    const Score sure = std::max(guess(), job_.shifted_floor(pair_));
    Goal goal{rows_, columns_, 0, scoring_.query_end, scoring_.target_end};
    const Overhang start = rows_ > columns_ ? scoring_.query_start : scoring_.target_start;
    const Score ideal =
        std::max(goal.promise(scoring_.top, rows_, columns_),
                 Score{scoring_.top} * std::min(rows_, columns_) + start(Score{std::abs(rows_ - columns_)}));
    // In case the guess lost the path, narrower bands go first. One that fails costs the square of its share.
    Finish finish;
    for (const int share : {64, 16, 4, 1}) {
      const Score slack = (ideal - sure) / share;
      if (share > 1 && slack <= Score{scoring_.top} * height_) continue;
      goal.value = ideal - slack;
      checkpoints = {};
      finish = fill(&checkpoints, threads_, [&](int height) { return frontier_.narrow(goal, height); });
      if (finish.value >= goal.value) break;
    }
    return finish;
  }

  [[nodiscard]] Checkpoint<T> from_row(int i, std::span<const RowCell> cells) const {
    Score before = scoring_.query_start(Score{i});
    Checkpoint<T> saved{{.row = i, .high = columns_, .first = before, .last = cells.back().value},
                        std::vector<T>(columns_),
                        std::vector<T>(columns_)};
    for (int j = 0; j < columns_; before = cells[j++].value) {
      saved.steps[j] = static_cast<T>(cells[j].value - before);
      saved.gaps[j] = static_cast<T>(saved.steps[j] - cells[j].gap_lag);
    }
    return saved;
  }

  void begin_walk(Finish finish) {
    runs_end_ = scratch_.runs_end(Index{rows_} + columns_);
    walk_.emplace(runs_end_, rows_, columns_, static_cast<int>(finish.row), static_cast<int>(finish.column));
    walk_value_ = finish.value - scoring_.query_end(rows_ - finish.row) - scoring_.target_end(columns_ - finish.column);
  }

  void end_walk() { job_.cigars->copy(pair_.index, {walk_->close(), runs_end_}); }

  /// Walks up to the first checkpoint. Knowing where the walk stands and with what score, little needs recomputing.
  void retrace(std::span<const Checkpoint<T>> checkpoints) {
    for (auto saved = checkpoints.rbegin(); saved != checkpoints.rend() && walk_->column() > 0; ++saved) {
      if (saved->extent.row >= walk_->row()) continue;
      const Goal goal{walk_->row(), walk_->column(), walk_value_};
      frontier_.restore(*saved);
      if (goal.row - row() <= height_) {
        walk_strip(goal);
        // Inside an insertion, the path may lie up to `open` below G.
        if (walk_->column() > 0) walk_value_ = saved->value_at(walk_->column()) - scoring_.open;
        continue;
      }
      Checkpoints<T> finer;
      while (true) {
        narrow_to(goal);
        finer.offer(frontier_);
        if (goal.row - row() <= height_) break;
        frontier_.descend(height_);
      }
      retrace(finer.all());
    }
  }

  void narrow_to(Goal goal) {
    if (!frontier_.narrow(goal, strip_to(goal.row))) throw Error("the traceback lost its path; please report this");
  }

  void walk_strip(Goal goal) {
    narrow_to(goal);
    const Extent at = frontier_.extent();
    const bool affine = scoring_.is_affine();
    auto* const directions = scratch_.directions.reserve<std::uint8_t>(
        *scratch_.context, direction_bytes(at.high - at.low, lanes_, affine) + 8);
    frontier_.descend(goal.row - at.row, 1, directions);
    const auto cell = [=, lanes = lanes_](int i, int j) {
      return strip_cell(directions, lanes, affine, i - at.row, j - at.low);
    };
    const Code* query = job_.queries[pair_.query].data();
    const Code* target = job_.targets[pair_.target].data();
    affine ? walk_->follow<true>(query, target, at.row, cell) : walk_->follow<false>(query, target, at.row, cell);
  }

  Job& job_;
  Pair pair_;
  const Shifted& scoring_;
  Scratch& scratch_;
  int rows_;
  int columns_;
  int lanes_;
  int height_;
  int threads_ = 1;
  Frontier<T> frontier_;
  std::optional<Walk> walk_;
  Run* runs_end_ = nullptr;
  /// A lower bound of the path's value where the walk stands.
  Score walk_value_ = 0;
};

}  // namespace

void align_in_window(Job& job, Pair pair, bool banded, int threads, Scratch& scratch) {
  if (job.shifted->fits_bytes()) {
    Aligner<std::int8_t>(job, pair, scratch).align(banded, threads);
  } else {
    Aligner<std::int16_t>(job, pair, scratch).align(banded, threads);
  }
}

void trace_from_rows(Job& job, Pair pair, Finish finish, std::span<const RowCell> rows, int stride, Scratch& scratch) {
  if (job.shifted->fits_bytes()) {
    Aligner<std::int8_t>(job, pair, scratch).trace(finish, rows, stride);
  } else {
    Aligner<std::int16_t>(job, pair, scratch).trace(finish, rows, stride);
  }
}

}  // namespace biokern::align::cpu
