// What a reader of the summary must know.
#include "core/fail.hpp"
#include "lumen/summary.hpp"

namespace biokern::lumen {
namespace {

void warn_of_ends(Context& context, const Result& result, bool has_chosen_references) {
  const Summary& summary = result.summary;
  const auto& frames = result.frames;
  const Index first = std::ranges::find_if(frames, &Frame::in_summary) - frames.begin();
  const Index last = frames.rend() - std::find_if(frames.rbegin(), frames.rend(), std::mem_fn(&Frame::in_summary)) - 1;
  for (const auto& [end, name] : {std::pair(first, "first"), {last, "last"}}) {
    const auto is_there = [frame = end](const std::optional<Site>& site) { return site && site->frame == frame; };
    if (is_there(summary.minimum) || summary.frames.contains(end)) {
      context.warn({"pullback_end", "",
                    say("the {} reaches the {} frame ({}), so it may go on beyond the pullback's end",
                        summary.frames.contains(end) ? "lesion" : "smallest lumen", name, end)});
    } else if (!has_chosen_references && (is_there(summary.reference_before) || is_there(summary.reference_after))) {
      context.warn({"pullback_end", "reference",
                    say("one reference is the {} frame ({}); if the vessel is wider beyond the pullback's end, the "
                        "stenosis is larger. Choose others with --reference",
                        name, end)});
    }
  }
}

void warn_of_frames_left_out(Context& context, const Result& result) {
  const auto& frames = result.frames;
  if (const auto& smaller = result.summary.flagged_minimum) {
    context.warn({"flagged_minimum", "accept",
                  say("frame {} is smaller than the reported minimum ({:.2f} mm2) but shows no lumen ({}); if it is "
                      "the vessel, --accept it",
                      smaller->frame, smaller->area_mm2, to_string(frames[smaller->frame].doubts))});
  }
  const auto is_hidden = [](const Frame& frame) {
    return !frame.excluded && !frame.in_summary() && !frame.doubts.guide_catheter;
  };
  if (const auto count = std::ranges::count_if(frames, is_hidden); count > 0) {
    context.warn({"frames_without_lumen", "accept",
                  say("the summary leaves out {} of {} frames, which show no lumen; the first is frame {}. Count "
                      "any that are right with --accept",
                      count, frames.size(), std::ranges::find_if(frames, is_hidden) - frames.begin())});
  }
}

/// The smallest stent area may lie in a frame that has none.
void warn_of_unseen_stent(Context& context, const Result& result, const Stent& stent) {
  const auto areas = std::span(stent.areas_mm2).subspan(stent.frames.begin, stent.frames.size());
  const auto missing = std::ranges::count_if(areas, [](double area) { return std::isnan(area); });
  if (missing * 4 > std::ssize(areas)) {
    context.warn({"sparse_stent", "",
                  say("{} of the stent's {} frames have too few struts for an area, so its minimum may be smaller",
                      missing, areas.size())});
  }
  const auto is_seen = [](std::span<const Frame> frames) { return std::ranges::any_of(frames, &Frame::in_summary); };
  const std::span frames = result.frames;
  if (!is_seen(frames.first(stent.frames.begin)) || !is_seen(frames.subspan(stent.frames.end)))
    context.warn({"pullback_end", "", say("the stent reaches the pullback's end, so part of it may be unseen")});
}

void warn_of_stent(Context& context, const Result& result, const Stent& stent) {
  if (stent.struts.empty()) {
    context.warn({"no_stent", "stent",
                  say("no stent was found; only struts that cast a clear shadow are seen, not polymer ones or those "
                      "under thick tissue")});
  } else if (!stent.minimum) {
    context.warn({"no_stent_area", "", say("no frame has struts all round its lumen, so there is no stent area")});
  } else if (!stent.expansion) {
    context.warn({"no_expansion", "reference",
                  say("no unstented frame lies beside the stent, so it has no expansion; choose with --reference")});
  }
  if (stent.minimum) warn_of_unseen_stent(context, result, stent);
  for (const auto& [site, name] : {std::pair(stent.minimum, "minimum"),
                                   {stent.reference_before, "reference"},
                                   {stent.reference_after, "reference"}}) {
    if (!site || !result.frames[site->frame].flagged()) continue;
    context.warn({"doubtful_stent", "accept",
                  say("the stent's {} is frame {}, which is flagged ({}); look at it, then --accept or --exclude it",
                      name, site->frame, to_string(result.frames[site->frame].doubts))});
  }
}

}  // namespace

void warn_of_doubts(Context& context, const Result& result, bool found_catheter, bool has_chosen_references) {
  const Summary& summary = result.summary;
  if (!found_catheter && std::ranges::any_of(result.frames, &Frame::flagged)) {
    context.warn({"no_catheter", "centre",
                  say("no imaging catheter was found, so every frame is flagged; if these are OCT frames, check "
                      "--pixel-size or give --centre")});
  } else if (!summary.minimum) {
    context.warn({"no_minimum", "accept",
                  say("every frame is excluded or shows no lumen, so there is no minimal lumen area; --accept those "
                      "that are right")});
  }
  if (!summary.minimum) return;
  const auto doubts_at = [&](Index frame) { return to_string(result.frames[frame].doubts); };
  if (summary.cautions.doubtful_minimum) {
    context.warn(
        {"doubtful_minimum", "accept",
         say("the minimum is frame {}, which is flagged ({}); look at it, then --accept, --pin or --exclude it",
             summary.minimum->frame, doubts_at(summary.minimum->frame))});
  }
  for (const auto& site : {summary.reference_before, summary.reference_after}) {
    if (!site || !result.frames[site->frame].flagged()) continue;
    context.warn({"doubtful_reference", "reference",
                  say("one reference is frame {}, which is flagged ({}); --accept it, or choose with --reference",
                      site->frame, doubts_at(site->frame))});
  }
  if (summary.cautions.pullback_end) warn_of_ends(context, result, has_chosen_references);
  const Index frame = summary.minimum->frame;
  if (summary.reference_before && summary.reference_after &&
      (frame < summary.reference_before->frame || frame > summary.reference_after->frame)) {
    context.warn(
        {"minimum_outside_references", "frames",
         say("the minimum, frame {}, does not lie between the references; limit the summary with --frames", frame)});
  }
  warn_of_frames_left_out(context, result);
  if (result.stent) warn_of_stent(context, result, *result.stent);
}

}  // namespace biokern::lumen
