// `biokern simulate pullback`.
#include "biokern/simulate/pullback.hpp"
#include "cli/command.hpp"
#include "cli/run.hpp"
#include "io/lumen/phantom.hpp"

namespace biokern::cli {
namespace {

class SimulatePullback : public Command {
 public:
  OptionList flags() override { return describe(output_, false) + settings(); }

  void run(Context& context) override {
    Run run(context, "simulate pullback", output_);
    const auto phantom = run.timed("compute", [&] { return simulate::pullback(context, options_); });
    run.record(settings());
    run.summary()["pixel_size_mm"] = options_.field_mm / options_.size;
    io::write(context, run.file("pullback.dcm"), io::pullback_array(phantom, options_, sepia_));
    io::write(context, run.file("truth.nii.gz"), io::as_array(phantom.lumen));
    io::write_csv(run.file("truth.csv"), phantom.truth);
    run.finish();
  }

 private:
  OptionList settings() {
    return describe(options_) +
           OptionList{option("sepia", sepia_, "Colour the frames and burn in marks, as a console does")};
  }

  Output output_;
  simulate::PullbackOptions options_;
  bool sepia_ = false;
};

const Registered<SimulatePullback> registered({"simulate pullback",
                                               "Simulate an OCT pullback as DICOM, with its true lumen",
                                               "biokern simulate pullback --struts 8 --branches 1 -o phantom"});

}  // namespace
}  // namespace biokern::cli
