#include "biokern/strain/sequence.hpp"
#include "core/fail.hpp"

namespace biokern::strain {

Sequence follow(Context& context, ImageView<const float> frames, Index max_gap, const Options& options) {
  if (frames.shape.z < 2) refuse("a sequence needs two frames or more, but has {}", frames.shape.z);
  if (max_gap < 1) refuse("max-gap is {} but must be at least 1", max_gap);
  Stream stream(context, frames.slice(0).shape, options, frames.spacing_mm);
  std::vector<PairScore> pairs;
  for (Index i = 0; i < frames.shape.z; ++i) {
    context.progress("tracking", static_cast<double>(i) / static_cast<double>(frames.shape.z));
    if (stream.push(frames.slice(i))) pairs.push_back(score_of(stream.pair(), i - 1, i));
  }
  sort_best_first(pairs);
  return {copy_of(stream.total()), max_gap > 1 ? rank_pairs(context, frames, max_gap, options) : pairs};
}

Result copy_of(const Result& result) {
  const auto copy = []<class T>(const Image<T>& field) { return Image<T>::copy_of(field); };
  return {.samples = result.samples,
          .lines = result.lines,
          .spacing_mm = result.spacing_mm,
          .axial = copy(result.axial),
          .lateral = copy(result.lateral),
          .axial_strain = copy(result.axial_strain),
          .lateral_strain = copy(result.lateral_strain),
          .shear_strain = copy(result.shear_strain),
          .correlation = copy(result.correlation),
          .valid = copy(result.valid),
          .valid_share = result.valid_share,
          .mean_correlation = result.mean_correlation,
          .fallback_share = result.fallback_share,
          .quality = result.quality,
          .settings = result.settings,
          .line_count = result.line_count};
}

}  // namespace biokern::strain
