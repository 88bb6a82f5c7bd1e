// `biokern simulate ct`: a phantom with its truth, seeds and prompt.
#include "biokern/io/tumor.hpp"
#include "biokern/simulate/ct.hpp"
#include "cli/command.hpp"
#include "cli/run.hpp"

namespace biokern::cli {
namespace {

class SimulateCt : public Command {
 public:
  OptionList flags() override { return describe(output_, false) + describe(options_); }

  void run(Context& context) override {
    Run run(context, "simulate ct", output_);
    const simulate::CtPhantom phantom = run.timed("compute", [&] { return simulate::ct(context, options_); });
    run.record(describe(options_));
    Image<std::uint8_t> seeds(phantom.image.shape());
    seeds.spacing_mm = phantom.image.spacing_mm;
    for (const tumor::PixelRun& part : phantom.prompt.strokes.front().runs) {
      std::fill_n(&seeds(part.x, part.y, part.z), part.length, std::uint8_t{1});
    }
    io::write(context, run.file("ct.nii.gz"),
              io::to_scalar(context, io::as_array(phantom.image, Placement{}), io::Scalar::i16));
    io::write(context, run.file("truth.nii.gz"), io::as_array(phantom.truth, Placement{}));
    io::write(context, run.file("seeds.nii.gz"), io::as_array(seeds, Placement{}));
    io::write_prompt(run.file("prompt.json"), {seeds.shape(), {}, {}, {phantom.prompt}});
    run.summary() = {{"box", to_string(*phantom.prompt.box)}, {"voxels", std::ranges::count(phantom.truth, 1)}};
    run.finish();
  }

 private:
  Output output_;
  simulate::CtOptions options_;
};

const Registered<SimulateCt> registered({"simulate ct", "Make a liver CT with a tumour, its true mask and a prompt",
                                         "biokern simulate ct --contrast -30 -o phantom"});

}  // namespace
}  // namespace biokern::cli
