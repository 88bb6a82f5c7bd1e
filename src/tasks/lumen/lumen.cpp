#include "tasks/lumen/lumen.hpp"

#include <mutex>

#include "core/parallel.hpp"
#include "report/lumen.hpp"
#include "tasks/lumen/summary.hpp"
#include "tasks/run.hpp"

namespace biokern::tasks {
namespace {

/// The frames that a flag names.
std::vector<Index> frames_of(const std::vector<Range>& ranges, const Message& flag, Index count) {
  std::vector<Index> frames;
  for (const Range range : ranges) {
    if (range.begin < 0 || range.end > count) {
      refuse("{} is {}, but the frames are 0:{}", flag,
             range.size() == 1 ? std::to_string(range.begin) : to_string(range), count);
    }
    for (Index frame = range.begin; frame < range.end; ++frame) frames.push_back(frame);
  }
  return frames;
}

/// The mask, the contours and the mesh, side by side: together they take longer than finding the lumen.
void write_shapes(Run& run, const lumen::Result& result) {
  const bool has_mesh = result.settings.frame_pitch_mm && result.summary.minimum;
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
         OptionList{
             option("corrections", corrections_path_,
                    "The corrections.json of an earlier run; the next five add to it"),
             option("pin", pins_, "A point that a contour must pass through: frame=12,x=410,y=295; repeatable"),
             option("exclude", excluded_, "Frames to leave out of the summary, as in 7,20:25; repeatable"),
             option("accept", accepted_, "Frames that were looked at and are right, whatever their flags; repeatable"),
             option("reference", references_, "One or two frames of healthy vessel, as in 12,80 (automatic)"),
             option("frames", range_, "The only frames in the summary, as in 10:200"),
             option("baseline", baseline_path_, "The result folder of an earlier pullback of the same vessel"),
             option("cut-angle", cut_degrees_, "Direction of the report's cut, in degrees clockwise from the right",
                    between(0, 359))} +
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
  if (baseline_path_.empty()) return;
  run.add_input("baseline", baseline_path_);
  baseline_ = io::read_lumen_baseline(baseline_path_, max_nesting_);
}

lumen::Corrections Lumen::gather_corrections() const {
  lumen::Corrections all = stored;
  for (const auto& [x, y, frame] : pins_) all.pins.push_back({frame, {x, y}});
  const Index count = pullback_->shape.z;
  std::ranges::copy(frames_of(excluded_, say("--exclude"), count), std::back_inserter(all.excluded));
  std::ranges::copy(frames_of(accepted_, say("--accept"), count), std::back_inserter(all.accepted));
  if (!references_.empty()) all.references = frames_of(references_, say("--reference"), count);
  if (range_) all.range = range_;
  return all;
}

void Lumen::compute(Run& run) {
  corrections = gather_corrections();
  views_.reset();
  std::once_flag started;
  const auto start_views = [&](const lumen::Result& placed) {
    std::call_once(started, [&] { views_.emplace(placed, pullback_->channels, cut_degrees_); });
  };
  const lumen::Watcher draw = [&](const lumen::Result& placed, Index frame, const std::uint8_t* pixels) {
    start_views(placed);
    views_->see(placed, frame, pixels);
  };
  result = lumen::segment(run.context, *pullback_, options_, corrections, run.wants_report() ? draw : nullptr);
  if (run.wants_report()) start_views(result);
  if (!result.settings.frame_pitch_mm) {
    run.context.warn({"unknown_spacing", "frame-pitch",
                      say("without --frame-pitch there are no references, lengths, volume or lumen.stl")});
  }
  if (baseline_) comparison_ = lumen::compare(run.context, result, *baseline_);
  tables = {{"frames", lumen::to_table(result)}, {"lesions", lumen::lesions_table(result)}};
  if (result.stent) {
    tables["struts"] = lumen::struts_table(result);
    tables["malappositions"] = lumen::malappositions_table(result);
  }
  if (comparison_) tables["gain"] = lumen::to_table(*comparison_);
  run.summary = summary_of(result, comparison_);
  options_ = result.settings;
}

void Lumen::save(Run& run) {
  for (const auto& [name, table] : tables) io::write_csv(run.file(name + ".csv"), table);
  io::write_corrections(run.file("corrections.json"), corrections, pullback_->shape);
  write_shapes(run, result);
  run.report("Lumen", [&](report::Page& page) {
    return report::add_pullback(page, run.context, *pullback_, result, comparison_, std::move(views_.value()));
  });
}

}  // namespace biokern::tasks
