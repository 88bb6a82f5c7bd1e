// A whole sequence of RF frames at once.
#pragma once

#include "biokern/strain.hpp"

namespace biokern::strain {

struct Sequence {
  /// As `Stream::total` after the last frame.
  Result total;
  /// Best first.
  std::vector<PairScore> pairs;
};

/// Sums the motion through the slices of `frames`, and scores the pairs that lie at most `max_gap` apart.
/// Throws InvalidInput for fewer than two frames.
[[nodiscard]] Sequence follow(Context& context, ImageView<const float> frames, Index max_gap = 1,
                              const Options& options = {});

/// A result that stays as it is when its stream moves on.
[[nodiscard]] Result copy_of(const Result& result);

}  // namespace biokern::strain
