#include "tumor/verdict.hpp"

#include "core/fail.hpp"

namespace biokern::tumor {
namespace {

/// Below these probabilities a lesion is absent, without and with a seed in it.
constexpr double kLeastPresence = 0.6;
constexpr double kLeastSeededPresence = 0.35;
/// About one good outline in ten has more doubt than this, and over half of the poor ones.
constexpr double kMostDoubt = 0.16;

}  // namespace

Verdict judge(const Evidence& evidence, bool is_ambiguous, bool is_seeded, bool insists) {
  if (!insists && evidence.presence < (is_seeded ? kLeastSeededPresence : kLeastPresence))
    return {Finding::absent, evidence.presence};
  const double doubt = 1 - evidence.presence * (1 - evidence.doubt) * (is_ambiguous ? 0.75 : 1);
  return {doubt > kMostDoubt ? Finding::doubtful : Finding::found, doubt};
}

Contact contact_of(const Image<std::uint8_t>& mask, const Box& rim, const Evidence* evidence) {
  Contact contact;
  const std::array sizes = sizes_of(mask.shape());
  const OddsField odds = evidence != nullptr ? evidence->odds.field() : OddsField{};
  for (int axis = 0; axis < 3; ++axis) {
    if (sizes[axis] < 3) continue;
    for (const Index end : {Index{0}, sizes[axis] - 1}) {
      const Index inwards = end == 0 ? 1 : -1;
      const bool is_open = ranges_of(rim)[axis].contains(end - inwards);
      const Index layer = is_open ? end : end + inwards;
      Box side = Box::whole(mask.shape());
      (axis == 0 ? side.x : axis == 1 ? side.y : side.z) = {layer, layer + 1};
      Index count = 0;
      maxflow::for_each_node(side, [&](Index x, Index y, Index z) {
        if (mask(x, y, z) == 0) return;
        Voxel beyond{x, y, z};
        beyond[axis] = end;
        if (evidence == nullptr || odds.at(beyond[0], beyond[1], beyond[2]) > 0) ++count;
      });
      if ((evidence == nullptr ? 10 : 20) * count >= side.shape().size())
        (is_open ? contact.with_scans_edge : contact.with_rim) = true;
    }
  }
  return contact;
}

void warn_of(Context& context, const Lesion& lesion, Index seeds, bool was_boxed, Contact contact) {
  const std::string box = to_string(lesion.box);
  if (lesion.verdict.finding == Finding::absent) {
    context.warn(
        {"no_lesion", "",
         say("no lesion shows in the box {}; if there is one, correct the result with an object stroke", box)});
    return;
  }
  if (lesion.verdict.finding == Finding::doubtful) {
    context.warn({"doubtful_outline", was_boxed ? "" : "box",
                  say("the outline in the box {} is doubtful; look at it, and {}", box,
                      was_boxed ? say("correct it with strokes") : say("give --box if it is wrong"))});
  }
  if (lesion.verdict.touches_box) {
    context.warn(
        {"touches_box", "box", say("the tumour touches the box {}; enlarge the box, or add a background stroke", box)});
  }
  if (contact.with_scans_edge) {
    context.warn(
        {"touches_scan_edge", "",
         say("the tumour in the box {} reaches the edge of the scan, so it may be larger than measured", box)});
  }
  if (lesion.measurements.voxels < 2 * seeds) {
    context.warn(
        {"little_growth", "region-weight",
         say("the tumour in the box {} is little more than its stroke; add strokes or raise --region-weight", box)});
  }
}

}  // namespace biokern::tumor
