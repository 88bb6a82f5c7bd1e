#include "tasks/lumen/simulate.hpp"

#include "tasks/run.hpp"

namespace biokern::tasks {

OptionList SimulatePullback::describe_flags() {
  return describe(options_) +
         OptionList{option("sepia", sepia_, "Colour the frames and burn in marks, as a console does")};
}

void SimulatePullback::compute(Run& run) {
  if (sepia_ && options_.a_lines > 0) refuse("polar frames are grey; drop --sepia or --a-lines");
  simulate::PullbackPhantom phantom = simulate::pullback(run.context, options_);
  const double pixel_mm = options_.field_mm / options_.size;
  frames = sepia_ ? io::as_array(simulate::as_console_export(phantom.frames)) : io::as_array(phantom.frames);
  if (options_.a_lines > 0) frames.polar = io::PolarScan{pixel_mm, std::vector<double>(options_.frames), 90};
  true_lumen = std::move(phantom.lumen);
  truth = std::move(phantom.truth);
  struts = std::move(phantom.struts);
  run.summary["pixel_size_mm"] = pixel_mm;
}

void SimulatePullback::save(Run& run) {
  io::write(run.context, run.file("pullback.dcm"), frames);
  io::write(run.context, run.file("truth.nii.gz"), io::as_array(true_lumen));
  io::write_csv(run.file("truth.csv"), truth);
  if (options_.struts > 0) io::write_csv(run.file("struts.csv"), struts);
}

}  // namespace biokern::tasks
