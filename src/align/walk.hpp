// Following recorded directions back to a CIGAR: the tie rule, shared by the CPU and GPU back ends.
#pragma once

#include "align/scheme.hpp"
#include "core/portable.hpp"

namespace biokern::align {

/// What a cell records, one bit each. Linear gaps need only the first two.
enum Direction : std::uint8_t {
  not_diagonal,         ///< The pair of letters does not reach the cell's score.
  not_insertion,        ///< Nor does a gap from above.
  insertion_continues,  ///< A gap that passes down through the cell is better than one that opens here.
  deletion_continues,   ///< Likewise to the right.
};

BIOKERN_HOST_DEVICE constexpr int direction_bits(bool affine) { return affine ? 4 : 2; }

/// A walk from the end of an alignment to its start. It may pause at any row.
class Walk {
 public:
  /// Runs are written backwards from `end`, which needs room for `rows + columns` before it.
  BIOKERN_HOST_DEVICE Walk(Run* end, int rows, int columns, int finish_row, int finish_column)
      : row_(finish_row), column_(finish_column), first_(end) {
    add(Operation::insertion, rows - finish_row);
    add(Operation::deletion, columns - finish_column);
  }

  [[nodiscard]] BIOKERN_HOST_DEVICE int row() const { return row_; }
  [[nodiscard]] BIOKERN_HOST_DEVICE int column() const { return column_; }

  /// Walks until row `top` or column 0. `cell(i, j)` gives a test of the Directions of letters i and j, from 0.
  template <bool kAffine, class Cell>
  BIOKERN_HOST_DEVICE void follow(const Code* query, const Code* target, int top, Cell cell) {
    Walk w = *this;  // A copy, which the compiler keeps in registers.
    while (w.row_ > top && w.column_ > 0) {
      const auto has = cell(w.row_ - 1, w.column_ - 1);
      const bool inserting = w.last_.operation() == Operation::insertion;
      if (kAffine && w.in_gap_ && has(inserting ? insertion_continues : deletion_continues)) {
        w.take(w.last_.operation(), 1);
      } else if (has(not_diagonal)) {
        w.take(has(not_insertion) ? Operation::deletion : Operation::insertion, 1);
        w.in_gap_ = true;
      } else {
        // X follows =, and arithmetic spares a branch that no predictor could learn.
        const bool differs = query[--w.row_] != target[--w.column_];
        w.append(static_cast<Operation>(static_cast<int>(Operation::equal) + differs), 1);
        w.in_gap_ = false;
      }
    }
    *this = w;
  }

  /// Takes `length` steps of one kind.
  BIOKERN_HOST_DEVICE void take(Operation operation, int length) {
    add(operation, length);
    row_ -= operation == Operation::deletion ? 0 : length;
    column_ -= operation == Operation::insertion ? 0 : length;
  }

  /// Adds the leading overhang, once the walk is at row 0 or column 0. Returns the first run.
  BIOKERN_HOST_DEVICE Run* close() {
    take(Operation::insertion, row_);
    take(Operation::deletion, column_);
    return first_;
  }

 private:
  BIOKERN_HOST_DEVICE void add(Operation operation, int length) {
    if (length > 0) append(operation, length);
  }
  BIOKERN_HOST_DEVICE void append(Operation operation, int length) {
    const bool same = last_.operation() == operation;
    first_ -= !same;
    last_.bits = Run::of(operation, length).bits + (last_.bits & ~15U) * same;
    *first_ = last_;
  }

  int row_;
  int column_;
  Run* first_;
  Run last_{0};
  bool in_gap_ = false;
};

}  // namespace biokern::align
