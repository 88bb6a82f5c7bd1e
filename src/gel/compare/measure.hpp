// The spots of the fused image, on each of the originals.
#pragma once

#include "gel/compare/scans.hpp"

namespace biokern::gel {

class Measurer {
 public:
  /// `fused` is where the originals will be.
  Measurer(Context& context, const Image<float>& fused, const std::vector<Spot>& spots);

  /// The volume of each spot on an `original` with bright spots. The fit keeps their places and shapes.
  ///
  /// Sets the residual of `part`, and which spots are matched: those that lie where the warp puts them, as do the
  /// strong spots around them. One that is merely absent is matched.
  [[nodiscard]] std::vector<double> measure(const Image<float>& original, Levels levels, const Warp& warp,
                                            Part& part) const;

 private:
  [[nodiscard]] Placement place(Levels levels, const Warp& warp) const;
  [[nodiscard]] std::vector<double> volumes_of(const std::vector<Model>& fitted, Levels levels) const;
  void check_matches(const std::vector<Likeness>& likenesses, Levels levels, Part& part) const;

  Context& context_;
  const Image<float>& fused_;
  const std::vector<Spot>& spots_;
  /// The spots with the heights that are seen.
  std::vector<Model> models_;
  Neighbours neighbours_;
};

}  // namespace biokern::gel
