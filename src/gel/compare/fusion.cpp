#include "gel/compare/fusion.hpp"

#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "gel/compare/align.hpp"
#include "gel/compare/warping.hpp"

namespace biokern::gel {
namespace {

bool share_a_gel(const Sample& a, const Sample& b) { return &a == &b || (!a.gel.empty() && a.gel == b.gel); }

/// The first image of the gel that is most like a few others, spread over the study.
Index most_typical(Context& context, const std::vector<Sample>& samples, const Scans& scans) {
  std::vector<Index> gels;
  for (Index i = 0; i < std::ssize(samples); ++i) {
    if (std::ranges::none_of(gels, [&](Index k) { return share_a_gel(samples[i], samples[k]); })) gels.push_back(i);
  }
  const Index count = std::ssize(gels);
  if (count < 3) return 0;
  const Index others = std::min<Index>(4, count - 1);
  std::vector<double> scores(count);
  parallel_tasks(context, count, [&](Index i, int /*worker*/) {
    for (Index k = 0; k < others; ++k) {
      const Index other = gels[(i + 1 + k * (count - 1) / others) % count];
      scores[i] += likeness(context, *scans[gels[i]].sketch, *scans[other].sketch) / static_cast<double>(others);
    }
  });
  // Any other costs a second warp on the way from the first gel.
  scores[0] += 0.02;
  return gels[std::ranges::max_element(scores) - scores.begin()];
}

class Fusion {
 public:
  Fusion(Context& context, const std::vector<Sample>& samples, const Scans& scans, Comparison& result)
      : context_(context),
        samples_(samples),
        scans_(scans),
        result_(result),
        reference_(scans.gel(result.reference), scans[result.reference].spot_sigma) {}

  void add(Index i) {
    const Image<float> gel = scans_.gel(i);
    const std::optional<Warp> warp = find_warp(i, gel);
    if (!warp) {
      context_.warn({"blank_image", "", say("{} shows no spots, and was left out", short_name(samples_[i]))});
      result_.parts[i].use = Part::Use::blank;
      result_.warps[i].correlation = NAN;
      return;
    }
    result_.warps[i] = *warp;
    if (added_.empty()) {
      result_.fused = Image<float>(gel.shape());
      counts_ = Image<float>(gel.shape());
    }
    added_.push_back(i);
    add_pixels(gel, scans_[i], *warp);
  }

  Image<float> finish() {
    for (Index i = 0; i < counts_.size(); ++i) {
      result_.fused[i] /= std::max(counts_[i], 1.F);
      counts_[i] /= static_cast<float>(added_.size());
    }
    return std::move(counts_);
  }

 private:
  /// From the fused image's grid; nothing for a blank image.
  std::optional<Warp> find_warp(Index i, const Image<float>& gel) {
    const Sample& sample = samples_[i];
    for (const Index sibling : added_) {
      if (!share_a_gel(sample, samples_[sibling])) continue;
      require_same_shape(gel.shape(), sample.name, scans_[sibling].shape,
                         samples_[sibling].name + ", of the same gel,");
      const bool alike = likeness(context_, *scans_[i].sketch, *scans_[sibling].sketch) > 0.5;
      return alike || !scans_.is_blank(i) ? std::optional(result_.warps[sibling]) : std::nullopt;
    }
    if (i == result_.reference) return added_.empty() ? Warp() : composed(counts_.shape(), to_reference_, {});
    Warp warp;
    if (added_.empty()) {
      const Pyramid own(gel, scans_[i].spot_sigma);
      warp = to_reference_ = align(context_, own, Pyramid(scans_.gel(result_.reference), own), {});
      warp.controls.clear();
    } else {
      warp = align(context_, reference_, Pyramid(gel, reference_), sample.landmarks);
    }
    if (!(warp.correlation > warp.chance)) {
      if (scans_.is_blank(i)) {
        if (added_.empty()) to_reference_ = {};
        return {};
      }
      doubt(sample, warp);
    }
    return added_.empty() ? warp : composed(counts_.shape(), to_reference_, warp);
  }

  void doubt(const Sample& sample, const Warp& warp) const {
    const std::string& reference = samples_[result_.reference].name;
    if (scans_.is_blank(result_.reference)) refuse("{} shows no spots; remove it from the design", reference);
    if (sample.landmarks.size() < 3) {
      refuse(
          "{} cannot be aligned to {}: their spot patterns correlate at only {:.2f}; check that it is the right way "
          "round, or give three or more landmarks",
          sample.name, reference, warp.correlation);
    }
    context_.warn({"weak_alignment", "landmarks",
                   say("{} correlates with {} at only {:.2f} even with its landmarks; check its overlay",
                       short_name(sample), short_name(samples_[result_.reference]), warp.correlation)});
  }

  /// Scaled to a range of 1.
  void add_pixels(const Image<float>& gel, const Scan& scan, const Warp& warp) {
    const Shape shape = counts_.shape();
    std::optional<WarpedView> view;
    if (!warp.controls.empty()) view.emplace(gel, warp, shape, NAN);
    parallel_for(context_, shape.y, 64, [&, level = scan.level, gain = 1 / scan.range](Range rows) {
      std::vector<float> seen(shape.x);
      for (Index y = rows.begin; y < rows.end; ++y) {
        if (view) view->row(y, seen.data());
        const float* values = view ? seen.data() : gel.row(y);
        float* sums = result_.fused.row(y);
        float* counts = counts_.row(y);
        for (Index x = 0; x < shape.x; ++x) {
          const float value = values[x];
          sums[x] += ((std::isnan(value) ? level : value) - level) * gain;
          counts[x] += std::isnan(value) ? 0.F : 1.F;
        }
      }
    });
  }

  Context& context_;
  const std::vector<Sample>& samples_;
  const Scans& scans_;
  Comparison& result_;
  Pyramid reference_;
  Warp to_reference_;
  std::vector<Index> added_;
  Image<float> counts_;
};

}  // namespace

Image<float> align_and_fuse(Context& context, const std::vector<Sample>& samples, const Scans& scans,
                            Comparison& result) {
  const bool marked = std::ranges::any_of(samples, [](const Sample& sample) { return !sample.landmarks.empty(); });
  result.reference = marked || result.settings.detection.region ? 0 : most_typical(context, samples, scans);
  result.warps.resize(samples.size());
  Fusion fusion(context, samples, scans, result);
  for (Index i = 0; i < std::ssize(samples); ++i) {
    context.progress("aligning", static_cast<double>(i) / static_cast<double>(samples.size()));
    fusion.add(i);
  }
  result.warps[result.reference].correlation = 1;
  return fusion.finish();
}

}  // namespace biokern::gel
