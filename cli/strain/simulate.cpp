// `biokern simulate rf`.
#include "biokern/simulate/rf.hpp"
#include "cli/command.hpp"
#include "cli/run.hpp"

namespace biokern::cli {
namespace {

class SimulateRf : public Command {
 public:
  OptionList flags() override { return describe(output_, false) + describe(options_); }

  void run(Context& context) override {
    Run run(context, "simulate rf", output_);
    const Image<float> frames = run.timed("compute", [&] { return simulate::rf(context, options_); });
    run.record(describe(options_));
    run.summary() = {{"sampling_rate_hz", simulate::kRfSamplingRateHz}, {"pitch_mm", simulate::kRfPitchMm}};
    const int last = options_.frames - 1;
    io::write(context, run.file("pre.mha"), io::as_array(Image<float>::copy_of(frames.view().slice(0))));
    io::write(context, run.file("post.mha"), io::as_array(Image<float>::copy_of(frames.view().slice(last))));
    if (last > 1) io::write(context, run.file("frames.mha"), io::as_array(frames));

    const auto [axial, lateral] = simulate::rf_truth(options_);
    io::write_mat(run.file("truth.mat"), {{"axial", io::as_array(axial)}, {"lateral", io::as_array(lateral)}});
    run.finish();
  }

 private:
  Output output_;
  simulate::RfOptions options_;
};

const Registered<SimulateRf> registered({"simulate rf",
                                         "Simulate RF frames of a compressed phantom, with their true motion",
                                         "biokern simulate rf --compression 0.02 -o phantom"});

}  // namespace
}  // namespace biokern::cli
