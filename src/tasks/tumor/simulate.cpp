#include "tasks/tumor/simulate.hpp"

#include "biokern/io/tumor.hpp"
#include "tasks/run.hpp"

namespace biokern::tasks {

OptionList SimulateCt::describe_flags() { return describe(options_); }

void SimulateCt::compute(Run& run) {
  const simulate::CtPhantom phantom = simulate::ct(run.context, options_);
  image = io::to_scalar(run.context, io::as_array(phantom.image, Placement{}), io::Scalar::i16);
  truth = io::as_array(phantom.truth, Placement{});
  prompt = phantom.prompt;
  run.summary = {{"box", to_string(*prompt.box)}, {"voxels", std::ranges::count(phantom.truth, 1)}};
}

void SimulateCt::save(Run& run) {
  Image<std::uint8_t> seeds(image.extent());
  seeds.spacing_mm = image.geometry.spacing_mm;
  for (const tumor::PixelRun& part : prompt.strokes.front().runs) {
    std::fill_n(&seeds(part.x, part.y, part.z), part.length, std::uint8_t{1});
  }
  io::write(run.context, run.file("ct.nii.gz"), image);
  io::write(run.context, run.file("truth.nii.gz"), truth);
  io::write(run.context, run.file("seeds.nii.gz"), io::as_array(seeds, Placement{}));
  io::write_prompt(run.file("prompt.json"), {seeds.shape(), {}, {}, {prompt}});
}

}  // namespace biokern::tasks
