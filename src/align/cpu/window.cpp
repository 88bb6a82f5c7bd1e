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

  void align(bool banded) {
    // Cheap trailing overhangs let a path end anywhere, which leaves little to rule out.
    banded &= scoring_.is_charged(scoring_.query_end) && scoring_.is_charged(scoring_.target_end);
    Checkpoints<T> checkpoints;
    const Finish finish = banded ? fill_band(checkpoints) : fill_all(checkpoints);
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

  Finish fill_all(Checkpoints<T>& checkpoints) {
    frontier_.start();
    Finish down;
    down.offer(frontier_.extent().last + scoring_.query_end(Score{rows_}), 0, columns_);
    while (row() < rows_) {
      report_progress();
      if (job_.traces()) checkpoints.offer(frontier_);
      const int top = row();
      Score value = frontier_.extent().last;
      frontier_.descend(strip_to(rows_));
      for (int i = top + 1; i <= row(); ++i) {
        value += frontier_.side_step(i - top - 1);
        down.offer(value + scoring_.query_end(Score{rows_ - i}), i, columns_);
      }
    }
    Finish finish;
    Score value = frontier_.extent().first;
    for (int j = 0; j < columns_; value += frontier_.step(++j)) {
      finish.offer(value + scoring_.target_end(Score{columns_ - j}), rows_, j);
    }
    finish.offer(down.value, down.row, down.column);
    return finish;
  }

  /// G of a good path, from a narrow band that follows each row's most promising cell.
  Score guess() {
    const int margin = std::clamp(columns_ / 32, 64, 768);
    // Left of a good path G rises by about a match for each column, and right of it hardly at all.
    const Score slope = scoring_.match;
    frontier_.start();
    while (row() < rows_) {
      const Extent at = frontier_.extent();
      int centre = at.low;
      Score best = 0;
      Score value = 0;
      for (int j = at.low + 1; j <= at.high; ++j) {
        value += 2 * frontier_.step(j) - slope;
        centre = value > best ? j : centre;
        best = std::max(best, value);
      }
      const int height = strip_to(rows_);
      frontier_.cover(centre - margin,
                      row() + height == rows_ ? columns_ : std::min(centre + height + margin, columns_));
      frontier_.descend(height);
    }
    return frontier_.extent().last;
  }

  /// Fills the cells from which G may reach `least` in the corner. False if it does not.
  bool reaches(Score least, Checkpoints<T>& checkpoints) {
    checkpoints = {};
    frontier_.start();
    while (row() < rows_) {
      const int height = strip_to(rows_);
      if (!frontier_.narrow({rows_, columns_, least}, height)) return false;
      report_progress();
      if (job_.traces()) checkpoints.offer(frontier_);
      frontier_.descend(height);
    }
    return frontier_.extent().high == columns_ && frontier_.extent().last >= least;
  }

  Finish fill_band(Checkpoints<T>& checkpoints) {
    const Score sure = guess();
    // In case the guess lost the path, narrower bands go first. One that fails costs the square of its share.
    const Score ideal = Score{scoring_.top} * std::min(rows_, columns_);
    for (const int share : {64, 16, 4, 1}) {
      const Score slack = (ideal - sure) / share;
      if ((share == 1 || slack > Score{scoring_.top} * height_) && reaches(ideal - slack, checkpoints)) break;
    }
    return {frontier_.extent().last, rows_, columns_};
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
    frontier_.descend(goal.row - at.row, directions);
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
  Frontier<T> frontier_;
  std::optional<Walk> walk_;
  Run* runs_end_ = nullptr;
  /// A lower bound of the path's value where the walk stands.
  Score walk_value_ = 0;
};

}  // namespace

void align_in_window(Job& job, Pair pair, bool banded, Scratch& scratch) {
  if (job.shifted->fits_bytes()) {
    Aligner<std::int8_t>(job, pair, scratch).align(banded);
  } else {
    Aligner<std::int16_t>(job, pair, scratch).align(banded);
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
