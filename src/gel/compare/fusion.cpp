#include "gel/compare/fusion.hpp"

#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "gel/compare/align.hpp"
#include "ops/scale_space.hpp"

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

class Aligner {
 public:
  Aligner(Context& context, const std::vector<Sample>& samples, const Scans& scans, Comparison& result)
      : context_(context),
        samples_(samples),
        scans_(scans),
        result_(result),
        scales_(scans[result.reference].shape, scans[result.reference].spot_sigma),
        reference_(context, scans.gel(result.reference), scales_),
        leaders_(samples.size()),
        found_(samples.size()) {}

  void run() {
    search_ahead();
    for (Index i = 0; i < std::ssize(samples_); ++i) {
      if (accept(i)) {
        accepted_.push_back(i);
        continue;
      }
      context_.warn({"blank_image", "", say("{} shows no spots, and was left out", short_name(samples_[i]))});
      result_.parts[i].use = Part::Use::blank;
      result_.warps[i].correlation = NAN;
    }
    if (accepted_.empty()) return;
    // The fused image has the grid of the first.
    const Index first = accepted_.front();
    const Warp to_reference = found_[first].value_or(Warp());
    result_.warps[first] = to_reference;
    result_.warps[first].controls.clear();
    parallel_tasks(context_, std::ssize(accepted_), [&](Index k, int /*worker*/) {
      if (const Index i = accepted_[k]; i != first && leaders_[i] == i)
        result_.warps[i] = composed(scans_[first].shape, to_reference, found_[i].value_or(Warp()));
    });
    for (const Index i : accepted_) result_.warps[i] = result_.warps[leaders_[i]];
  }

 private:
  /// An alignment whose images are read and binned, so that any thread can do the rest.
  struct Search {
    Index sample;
    Scales scales;
    Image<float> own;
    /// Only for the image that gives the grid, which is aligned the other way round.
    std::optional<Image<float>> reference;
  };

  [[nodiscard]] Search search_for(Index i, bool gives_grid) const {
    const Scales scales = gives_grid ? Scales(scans_[i].shape, scans_[i].spot_sigma) : scales_;
    const auto base = [&](Index image) { return ops::binned(context_, scans_.gel(image), scales.finest); };
    return {i, scales, base(i), gives_grid ? std::optional(base(result_.reference)) : std::nullopt};
  }

  [[nodiscard]] Warp carry_out(Search search) const {
    const Pyramid own(context_, scans_[search.sample].shape, std::move(search.own), search.scales);
    if (!search.reference) return align(context_, reference_, own, samples_[search.sample].landmarks);
    return align(context_, own, Pyramid(context_, reference_.shape, std::move(*search.reference), search.scales), {});
  }

  /// Finds the warps that are needed if no image is blank, several at a time.
  void search_ahead() {
    // A search takes about four times its binned image, so this many take no more than eight gels.
    const Index at_once = std::min<Index>(context_.threads(), 2 * scales_.finest * scales_.finest);
    std::vector<Search> searches;
    for (Index i = 0; i < std::ssize(samples_); ++i) {
      context_.progress("aligning", static_cast<double>(i) / static_cast<double>(samples_.size()));
      const auto is_sibling = [&](const Sample& earlier) { return share_a_gel(samples_[i], earlier); };
      if (i != result_.reference && std::none_of(samples_.begin(), samples_.begin() + i, is_sibling))
        searches.push_back(search_for(i, i == 0));
      if (std::ssize(searches) < at_once && i + 1 < std::ssize(samples_)) continue;
      parallel_tasks(context_, std::ssize(searches), [&](Index k, int /*worker*/) {
        const Index sample = searches[k].sample;
        found_[sample] = carry_out(std::move(searches[k]));
      });
      searches.clear();
    }
  }

  /// False for a blank image.
  bool accept(Index i) {
    const Sample& sample = samples_[i];
    leaders_[i] = i;
    for (const Index sibling : accepted_) {
      if (!share_a_gel(sample, samples_[sibling])) continue;
      require_same_shape(scans_[i].shape, sample.name, scans_[sibling].shape,
                         samples_[sibling].name + ", of the same gel,");
      leaders_[i] = sibling;
      return likeness(context_, *scans_[i].sketch, *scans_[sibling].sketch) > 0.5 || !scans_.is_blank(i);
    }
    if (i == result_.reference) return true;
    if (!found_[i] || (accepted_.empty() && i > 0)) found_[i] = carry_out(search_for(i, accepted_.empty()));
    if (found_[i]->correlation > found_[i]->chance) return true;
    if (scans_.is_blank(i)) return false;
    doubt(sample, *found_[i]);
    return true;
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

  Context& context_;
  const std::vector<Sample>& samples_;
  const Scans& scans_;
  Comparison& result_;
  Scales scales_;
  Pyramid reference_;
  /// For each image, the channel of its gel whose warp it shares; mostly itself.
  std::vector<Index> leaders_;
  /// From the reference to each image; but to the reference from the one that gives the grid.
  std::vector<std::optional<Warp>> found_;
  std::vector<Index> accepted_;
};

}  // namespace

void align_all(Context& context, const std::vector<Sample>& samples, const Scans& scans, Comparison& result) {
  const bool marked = std::ranges::any_of(samples, [](const Sample& sample) { return !sample.landmarks.empty(); });
  result.reference = marked || result.settings.detection.region ? 0 : most_typical(context, samples, scans);
  result.warps.resize(samples.size());
  Aligner(context, samples, scans, result).run();
  result.warps[result.reference].correlation = 1;
}

Stack fuse(Context& context, const Scans& scans, const Comparison& aligned) {
  Stack stack;
  Index gels = 0;
  for (Index i = 0; i < std::ssize(aligned.parts); ++i) {
    context.progress("fusing", static_cast<double>(i) / static_cast<double>(aligned.parts.size()));
    if (aligned.parts[i].use == Part::Use::blank) continue;
    const Image<float> gel = scans.gel(i);
    if (gels++ == 0) stack = empty_stack(context, gel.shape(), gel.memory());
    add_to_stack(context, gel, aligned.warps[i], scans[i].levels, stack);
  }
  finish_stack(context, gels, stack);
  return stack;
}

}  // namespace biokern::gel
