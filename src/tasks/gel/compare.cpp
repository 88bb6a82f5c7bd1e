#include "tasks/gel/compare.hpp"

#include "core/host_copy.hpp"
#include "core/text.hpp"
#include "io/gel/columns.hpp"
#include "report/gel_compare.hpp"
#include "tasks/run.hpp"

namespace biokern::tasks {

OptionList GelCompare::describe_positionals() {
  return {option("design", design, "A sheet with file and group; perhaps subject and batch; for DIGE, gel and channel")
              .required()};
}

OptionList GelCompare::describe_flags() {
  return describe(options_) + review.flags() +
         OptionList{option("landmarks", landmarks_, "A sheet with file, x, y, reference_x and reference_y")} +
         describe(reading_);
}

void GelCompare::read(Run& run) {
  if (!design.empty()) {
    run.add_input("design", design);
    io::Design sheet = io::read_design(design);
    io::check_design_columns(run.context, design, sheet);
    if (!landmarks_.empty()) {
      run.add_input("landmarks", landmarks_);
      io::read_landmarks(landmarks_, sheet);
    }
    samples = std::move(sheet.samples);
    images.clear();
    for (const io::Path& file : sheet.files) images.push_back({file});
  } else if (!landmarks_.empty()) {
    refuse("--landmarks goes with a design sheet; give each sample its own instead");
  }
  for (gel::Sample& sample : samples) {
    if (lower_case(sample.group) == "standard") sample.group.clear();
  }
  review.read(run);
  for (const Source& image : images) run.add_input("image", image);
}

Shape GelCompare::grid(Context& context) const {
  return images.empty() ? Shape{} : read_gel(context, images.front(), reading_).pixels.shape;
}

std::function<Image<float>(Index)> GelCompare::loader(Run& run) const {
  return [this, &run](Index i) {
    return run.timed(Run::Stage::read, [&] {
      Loaded<float> scan = read_gel(run.context, images[i], reading_);
      return scan.storage.size() > 0 ? std::move(scan.storage) : host_copy(run.context, scan.pixels);
    });
  };
}

void GelCompare::compute(Run& run) {
  result = gel::compare(run.context, samples, loader(run), options_, review.edits);
  volumes = gel::volume_table(samples, result);
  differential = review.calibrated(gel::differential_table(result));
  differential.add("matched", result.statistics.differences, &gel::Difference::tested);
  picking = review.calibrated(gel::picking_table(samples, result));
  positions = gel::position_table(samples, result);
  image_table = gel::image_table(samples, result);
  double least_correlation = 1;
  double greatest_residual = 0;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    least_correlation = std::fmin(least_correlation, result.warps[i].correlation);
    greatest_residual = std::fmax(greatest_residual, result.parts[i].residual);
  }
  run.summary = {{"groups", result.statistics.groups},
                 {"spots", result.volumes.size()},
                 {"picked", std::ranges::count(result.statistics.differences, true, &gel::Difference::picked)},
                 {"least_correlation", least_correlation},
                 {"greatest_residual", greatest_residual},
                 {"unmatched", std::ranges::count(result.statistics.differences, false, &gel::Difference::tested)},
                 {"reference", io::Path(samples[result.reference].name).filename()}};
  options_ = result.settings;
}

void GelCompare::save(Run& run) {
  io::write_csv(run.file("volumes.csv"), volumes);
  io::write_csv(run.file("differential.csv"), differential);
  io::write_csv(run.file("picking.csv"), picking);
  io::write_csv(run.file("positions.csv"), positions);
  io::write_csv(run.file("images.csv"), image_table);
  review.save(run, result.detection);
  io::write(run.context, run.file("fused.tif"), io::as_array(result.fused));
  std::vector<gel::Sample> shown = samples;  // Folders often bear a patient's name.
  for (gel::Sample& sample : shown) sample.name = io::Path(sample.name).filename();
  run.report("Differences between gels",
             [&](report::Page& page) { return report::add_comparison(run.context, page, shown, loader(run), result); });
}

}  // namespace biokern::tasks
