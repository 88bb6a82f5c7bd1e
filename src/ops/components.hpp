// Connected parts as runs of equal pixels, joined by union-find: the work follows the outline, not the volume.
#pragma once

#include <cstring>
#include <vector>

#include "biokern/core/image.hpp"

namespace biokern::ops {

class Components {
 public:
  /// The parts of `mask` that equal `value`, which is 0 or 1. Pixels connect through their faces.
  Components(const Image<std::uint8_t>& mask, int value, bool across_slices) {
    const Shape shape = mask.shape();
    for (Index row = 0; row < shape.y * shape.z; ++row) {
      const Index start = row * shape.x;
      const auto find = [&](Index from, int wanted) {
        const void* found = std::memchr(mask.data() + start + from, wanted, shape.x - from);
        return found != nullptr ? static_cast<const std::uint8_t*>(found) - mask.data() - start : shape.x;
      };
      for (Index x = find(0, value); x < shape.x; x = find(runs_.back().x.end, value)) {
        runs_.push_back({{x, find(x, 1 - value)}, row, runs_.size()});
      }
      first_.push_back(runs_.size());
      if (row % shape.y > 0) join_rows(row - 1, row);
      if (across_slices && row >= shape.y) join_rows(row - shape.y, row);
    }
  }

  /// Inverts the parts in which no run is `anchored(row, columns)`.
  template <class Anchored>
  void invert_loose(Image<std::uint8_t>& mask, Anchored anchored) {
    std::vector<bool> held(runs_.size());
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      if (!held[root(i)] && anchored(runs_[i].row, runs_[i].x)) held[root(i)] = true;
    }
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      std::uint8_t* first = mask.row(runs_[i].row) + runs_[i].x.begin;
      if (!held[root(i)]) std::fill_n(first, runs_[i].x.size(), static_cast<std::uint8_t>(1 - *first));
    }
  }

 private:
  struct Run {
    Range x;
    Index row;
    std::size_t parent;
  };

  std::size_t root(std::size_t i) {
    while (runs_[i].parent != i) i = runs_[i].parent = runs_[runs_[i].parent].parent;
    return i;
  }

  void join_rows(Index above, Index below) {
    for (std::size_t a = first_[above], b = first_[below]; a < first_[above + 1] && b < first_[below + 1];) {
      if (runs_[a].x.begin < runs_[b].x.end && runs_[b].x.begin < runs_[a].x.end) {
        const std::size_t older = root(a);
        runs_[root(b)].parent = older;
      }
      ++(runs_[a].x.end < runs_[b].x.end ? a : b);
    }
  }

  std::vector<Run> runs_;
  /// Where each row's runs start.
  std::vector<std::size_t> first_{0};
};

}  // namespace biokern::ops
