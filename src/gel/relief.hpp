// A gel's curvature at any point and scale, on the host.
#pragma once

#include "gel/blobs.hpp"
#include "gel/plan.hpp"

namespace biokern::gel {

/// The image around a point after a Gaussian blur. Curvatures are those of the negated Hessian times the blur's
/// variance, so a round spot at its own scale has a quarter of its height for both.
struct Bend {
  double value = 0;
  double xx = 0;
  double xy = 0;
  double yy = 0;

  [[nodiscard]] double least() const { return (xx + yy) / 2 - std::hypot((xx - yy) / 2, xy); }
  [[nodiscard]] double greatest() const { return xx + yy - least(); }
  [[nodiscard]] double along(Point way) const {
    return xx * way.x * way.x + 2 * xy * way.x * way.y + yy * way.y * way.y;
  }
};

/// The analysed image with bright spots, at two pixels or more to a spot's sigma.
class Relief {
 public:
  Relief(Context& context, const Plan& plan);

  [[nodiscard]] Bend at(Point place, double sigma) const;
  /// The bright blobs of one to ten times `spot_sigma`, the smallest first.
  [[nodiscard]] std::vector<Blob> large_blobs(double spot_sigma) const;

 private:
  Index factor_;
  double sign_;
  Image<float> values_;
};

}  // namespace biokern::gel
