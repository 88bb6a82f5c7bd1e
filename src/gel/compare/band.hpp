// Symmetric, positive definite systems whose entries lie near the diagonal.
#pragma once

#include <vector>

#include "biokern/core/geometry.hpp"

namespace biokern::gel {

class Band {
 public:
  /// Zeros, with `width` entries in each column from its diagonal down.
  Band(Index count, Index width) : count_(count), width_(width), entries_(count * (width + kPadding)) {}

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] Index width() const { return width_; }
  [[nodiscard]] double& operator()(Index row, Index column) {
    return entries_[column * (width_ + kPadding) + row - column];
  }

  /// By Cholesky's method, which overwrites the entries. Every instruction set gives the same answer.
  [[nodiscard]] std::vector<double> solve(std::vector<double> targets);

 private:
  /// Zeros after each column: enough for a vector of eight, and three columns' offset.
  static constexpr Index kPadding = 11;

  Index count_;
  Index width_;
  std::vector<double> entries_;
};

}  // namespace biokern::gel
