#include "tasks/lumen/lumen.hpp"

#include <cmath>

#include "core/parallel.hpp"
#include "report/lumen.hpp"
#include "tasks/run.hpp"

namespace biokern::tasks {
namespace {

io::Json summary_of(const lumen::Result& result) {
  const auto number = [](std::optional<double> value) { return value ? io::Json(*value) : io::Json(); };
  const auto site = [&](const std::optional<lumen::Site>& place) -> io::Json {
    if (!place) return {};
    return {{"frame", place->frame},
            {"position_mm", static_cast<double>(place->frame) * result.settings.frame_pitch_mm.value_or(NAN)},
            {"area_mm2", place->area_mm2}};
  };
  const lumen::Summary& summary = result.summary;
  return {{"frames", result.frames.size()},
          {"flagged_frames", std::ranges::count_if(result.frames, &lumen::Doubts::any, &lumen::Frame::doubts)},
          {"minimal_lumen_area_mm2", summary.minimum ? io::Json(summary.minimum->area_mm2) : io::Json()},
          {"area_stenosis", number(summary.area_stenosis)},
          {"lesion_length_mm", number(summary.lesion_length_mm)},
          {"volume_mm3", number(summary.volume_mm3)},
          {"minimum", site(summary.minimum)},
          {"flagged_minimum", site(summary.flagged_minimum)},
          {"reference_before", site(summary.reference_before)},
          {"reference_after", site(summary.reference_after)}};
}

/// The mask, the contours and the mesh, side by side: together they take longer than finding the lumen.
void write_shapes(Run& run, const lumen::Result& result) {
  const bool has_mesh = result.settings.frame_pitch_mm && !std::ranges::all_of(result.frames, &lumen::Frame::excluded);
  const std::array paths{run.file("mask.nii.gz"), run.file("contours.json"),
                         has_mesh ? run.file("lumen.stl") : io::Path()};
  parallel_tasks(run.context, has_mesh ? 3 : 2, [&](Index task, int /*worker*/) {
    if (task == 0) io::write_mask(run.context, paths[0], result);
    if (task == 1) io::write_contours(paths[1], result);
    if (task == 2) io::write_stl(paths[2], lumen::mesh(result));
  });
}

}  // namespace

OptionList Lumen::describe_positionals() {
  return {option("pullback", source.path, "A multi-frame DICOM file, a TIFF stack or a folder of frames").required()};
}

OptionList Lumen::describe_flags() {
  return describe(options_) +
         OptionList{option("corrections", corrections_path_,
                           "The corrections.json of an earlier run; the next three add to it"),
                    option("pin", pins_, "A point that a contour must pass through: frame=12,x=410,y=295; repeatable"),
                    option("exclude", excluded_, "Frames to leave out of the summary, as in 7,20:25; repeatable"),
                    option("frames", range_, "The only frames in the summary, as in 10:200"),
                    option("cut-angle", cut_degrees_,
                           "Direction of the report's cut, in degrees clockwise from the right", between(0, 359))} +
         describe(reading_) + OptionList{io::nesting_option(max_nesting_)};
}

lumen::Pullback Lumen::open(Context& context) const {
  if (!source.array) return io::open_pullback(context, source.path, reading_);
  const auto* grey = std::get_if<ImageView<const std::uint8_t>>(&source.in_place);
  const auto* colour = std::get_if<ImageView<const Rgb>>(&source.in_place);
  if (!grey && !colour) return io::as_pullback(context, io::select(*source.array, reading_.file), reading_);
  lumen::Pullback pullback = grey ? lumen::Pullback(*grey) : lumen::Pullback(*colour);
  if (reading_.polar) pullback.polar.emplace();
  return pullback;
}

void Lumen::read(Run& run) {
  run.add_input("pullback", source);
  pullback_ = open(run.context);
  // A writer's default of 1 mm, or a scanner's dots per inch, is no calibration.
  if (Spacing& spacing_mm = pullback_->spacing_mm; spacing_mm.x > lumen::kCoarsestPixelMm) {
    if (!options_.pixel_size_mm || (spacing_mm.z && !options_.frame_pitch_mm)) {
      run.context.warn(
          {"spacing_ignored", options_.pixel_size_mm ? "frame-pitch" : "pixel-size",
           say("ignored the pullback's spacing of {}, which is too coarse for OCT", to_string(spacing_mm))});
    }
    spacing_mm = {};
  }
  if (!corrections_path_.empty()) stored = io::read_corrections(corrections_path_, pullback_->shape, max_nesting_);
}

lumen::Corrections Lumen::gather_corrections() const {
  lumen::Corrections all = stored;
  for (const auto& [x, y, frame] : pins_) all.pins.push_back({frame, {x, y}});
  for (const Range range : excluded_) {
    if (range.begin < 0 || range.end > pullback_->shape.z) {
      refuse("--exclude is {}, but the frames are 0:{}",
             range.size() == 1 ? std::to_string(range.begin) : to_string(range), pullback_->shape.z);
    }
    for (Index frame = range.begin; frame < range.end; ++frame) all.excluded.push_back(frame);
  }
  if (range_) all.range = range_;
  return all;
}

void Lumen::compute(Run& run) {
  corrections = gather_corrections();
  result = lumen::segment(run.context, *pullback_, options_, corrections);
  if (!result.settings.frame_pitch_mm) {
    run.context.warn({"unknown_spacing", "frame-pitch",
                      say("without --frame-pitch there are no references, lengths, volume or lumen.stl")});
  }
  frames = lumen::to_table(result);
  run.summary = summary_of(result);
  options_ = result.settings;
}

void Lumen::save(Run& run) {
  io::write_csv(run.file("frames.csv"), frames);
  io::write_corrections(run.file("corrections.json"), corrections, pullback_->shape);
  write_shapes(run, result);
  run.report("Lumen", [&](report::Page& page) {
    return report::add_pullback(page, run.context, *pullback_, result, cut_degrees_);
  });
}

}  // namespace biokern::tasks
