#include "tasks/strain/simulate.hpp"

#include "tasks/run.hpp"

namespace biokern::tasks {

OptionList SimulateRf::describe_flags() { return describe(options_); }

void SimulateRf::compute(Run& run) {
  frames = simulate::rf(run.context, options_);
  auto [along, across] = simulate::rf_truth(options_);
  axial = std::move(along);
  lateral = std::move(across);
  run.summary = {{"sampling_rate_hz", simulate::kRfSamplingRateHz}, {"pitch_mm", simulate::kRfPitchMm}};
}

void SimulateRf::save(Run& run) {
  const int last = options_.frames - 1;
  io::write(run.context, run.file("pre.mha"), io::as_array(Image<float>::copy_of(frames.view().slice(0))));
  io::write(run.context, run.file("post.mha"), io::as_array(Image<float>::copy_of(frames.view().slice(last))));
  if (last > 1) io::write(run.context, run.file("frames.mha"), io::as_array(frames));
  io::write_mat(run.file("truth.mat"), {{"axial", io::as_array(axial)}, {"lateral", io::as_array(lateral)}});
}

}  // namespace biokern::tasks
