// From a lesion's place in an earlier scan to a box that suits it in a later one.
#include "core/fail.hpp"
#include "tumor/response.hpp"

namespace biokern::tumor {
namespace {

/// Gradients that correlate less are of different anatomy. Up to the second, they may be another patient's.
constexpr double kLeastLikeness = 0.4;
constexpr double kSureLikeness = 0.55;
constexpr double kLeastNearbyLikeness = 0.3;
/// A box leaves this share of the lesion's earlier width on each side, and room for an error in its place.
constexpr double kMargin = 0.25;
constexpr double kSlackMm = 3;

class Carrier {
 public:
  /// `bounds` are where the lesion is expected, in the scan's voxels.
  Carrier(Context& context, const Scan& scan, const Options& options, const Span& bounds, bool is_flat)
      : context_(context), scan_(scan), options_(options), bounds_(bounds), is_flat_(is_flat) {}

  /// A lesion that has grown may fill its old box, and one that has shrunk may be lost in it: neither has gone.
  [[nodiscard]] Box box() const {
    Lesion lesion = attempt(kMargin);
    if (lesion.verdict.finding == Finding::found && !lesion.verdict.touches_box) return lesion.box;
    for (const double margin : {0.6, 1.2, -0.2}) {
      Lesion other = attempt(margin);
      if (holds_middle(other) && trouble(other) < trouble(lesion) - 0.02) lesion = std::move(other);
    }
    return lesion.box;
  }

 private:
  [[nodiscard]] static double trouble(const Lesion& lesion) {
    // Only an outline beyond doubt overrules an absence.
    if (lesion.verdict.finding == Finding::absent) return 0.2;
    return lesion.verdict.doubt + (lesion.verdict.touches_box ? 0.5 : 0);
  }

  [[nodiscard]] bool holds_middle(const Lesion& lesion) const {
    const Box core = bounds_.widened(-0.4).voxels(scan_.pixels.shape);
    const Box& box = lesion.box;
    for (Index z = std::max(core.z.begin, box.z.begin); z < std::min(core.z.end, box.z.end); ++z) {
      for (Index y = core.y.begin; y < core.y.end; ++y) {
        const std::uint8_t* row = &lesion.mask(core.x.begin - box.x.begin, y - box.y.begin, z - box.z.begin);
        if (std::find(row, row + core.x.size(), 1) != row + core.x.size()) return true;
      }
    }
    return false;
  }

  /// Without its warnings.
  [[nodiscard]] Lesion attempt(double margin) const {
    const Spacing& mm = scan_.pixels.spacing_mm;
    const auto slack = [](std::optional<double> step_mm) { return std::max(1.0, kSlackMm / step_mm.value_or(1)); };
    Box box = bounds_.widened(margin, {slack(mm.x), slack(mm.y), slack(mm.z)}).voxels(scan_.pixels.shape);
    if (is_flat_) box.z = Span{bounds_.middle(), bounds_.middle()}.voxels(scan_.pixels.shape).z;
    const std::vector<Warning> before = context_.take_warnings();
    Lesion lesion = Session(context_, scan_, {box}, options_).lesion().copy();
    static_cast<void>(context_.take_warnings());
    for (const Warning& warning : before) context_.warn(warning);
    return lesion;
  }

  Context& context_;
  const Scan& scan_;
  const Options& options_;
  Span bounds_;
  bool is_flat_;
};

}  // namespace

std::vector<Prompt> carry_over(Context& context, const History& history, const Scan& scan, const Options& options) {
  const Match whole = register_scan(context, history.overview, scan);
  if (whole.likeness < kLeastLikeness) {
    refuse(
        "the scan cannot be registered to the baseline: their edges correlate by {:.2f}, and at least {} is needed. "
        "Check that both show one patient in one modality, or mark each lesion with --box",
        whole.likeness, kLeastLikeness);
  }
  if (whole.likeness < kSureLikeness) {
    context.warn(
        {"weak_registration", "box",
         say("the scan matches the baseline only weakly; check that it is the same patient, and each lesion's place")});
  }
  std::vector<Prompt> prompts;
  for (const Target& target : history.targets) {
    const std::size_t number = prompts.size() + 1;
    const Span ignored = target.bounds.widened(0.15).moved(history.to_patient);
    Match nearby = register_nearby(context, target.surroundings, ignored, scan, whole.motion);
    if (nearby.likeness < kLeastNearbyLikeness) {
      nearby.motion = whole.motion;
      context.warn({"uncertain_place", "box",
                    say("the surroundings of lesion {} match the baseline's poorly; check its place", number)});
    }
    const Span bounds = target.bounds.moved(to_patient(scan).inverse().after(nearby.motion.after(history.to_patient)));
    if (!covers(scan.pixels.shape, bounds.middle()))
      refuse("lesion {} of the baseline lies outside this scan, so the response cannot be evaluated", number);
    prompts.push_back({Carrier(context, scan, options, bounds, target.is_flat).box()});
  }
  return prompts;
}

}  // namespace biokern::tumor
