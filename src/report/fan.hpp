// Scan conversion: the lines of a sector, laid out as they lie in the tissue.
#pragma once

#include <cmath>

#include "biokern/strain.hpp"
#include "report/picture.hpp"

namespace biokern::report {

class Fan {
 public:
  /// For a result with a sector, which must outlive the fan. The longer side has `size` pixels.
  Fan(const strain::Result& result, Shape frame, Index size);

  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] double pixel_mm() const { return pixel_mm_; }
  [[nodiscard]] Point pixel_at(double line, double sample) const;
  /// `beams` is the frame, stretched to any size.
  [[nodiscard]] Picture convert(const Picture& beams) const;

 private:
  const strain::Result& result_;
  Point corner_mm_{INFINITY, INFINITY};
  double pixel_mm_ = 0;
  Shape shape_;
  /// For each pixel, its shares of the frame's width and depth.
  std::vector<Point> sources_;
};

}  // namespace biokern::report
