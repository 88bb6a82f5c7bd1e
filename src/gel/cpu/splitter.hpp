// `split_reference` without its repeated sweeps.
#pragma once

#include "gel/mask.hpp"

namespace biokern::gel {

/// Keeps its memory from one mask to the next.
class Splitter {
 public:
  int split(const Mask& mask, std::vector<int>& parts);

 private:
  void measure_depth(const Mask& mask);
  /// Collects in `region_` what `peak` reaches without sinking more than `h`; false once that holds a better cell.
  bool survives(const Mask& mask, int peak, int h);

  std::vector<int> depth_;
  std::vector<int> visited_;
  int visit_ = 0;
  std::vector<int> region_;
  std::vector<int> peaks_;
  std::vector<int> survivors_;
  std::vector<std::uint64_t> nearest_;
};

}  // namespace biokern::gel
