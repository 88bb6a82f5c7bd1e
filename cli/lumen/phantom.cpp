// `biokern simulate pullback`, and the lumen section of `biokern demo`.
#include "biokern/simulate/pullback.hpp"
#include "cli/command.hpp"
#include "cli/demo.hpp"
#include "cli/run.hpp"
#include "io/phantoms.hpp"
#include "report/lumen.hpp"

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

Demonstration demonstrate(Context& context) {
  constexpr Index kShown = 8;
  constexpr Index kSize = 520;
  const auto phantom = simulate::pullback(
      context, {.frames = 30, .size = kSize, .field_mm = 6, .frame_pitch_mm = 0.5, .blood = 0.3, .struts = 9});
  const Image<Rgb> frames = simulate::as_console_export(phantom.frames);
  const lumen::Result result = lumen::segment(context, frames.view());
  const Image<std::uint8_t> found = lumen::mask(context, result);
  double shared = 0;
  double total = 0;
  for (Index i = 0; i < found.size(); ++i) {
    shared += found[i] * phantom.lumen[i];
    total += found[i] + phantom.lumen[i];
  }
  const auto outlined = [&](const Image<std::uint8_t>& mask, Rgb colour) {
    auto picture = report::Picture::copy_of(frames.view().slice(kShown));
    report::draw_outlines(picture, mask.view().slice(kShown), colour, 2);
    return picture;
  };
  const double smallest = std::ranges::min(std::get<std::vector<double>>(phantom.truth.columns[1].values));
  return {
      "One of 30 OCT frames of a narrowed, stented artery, with a guide wire and some residual blood.",
      outlined(phantom.lumen, report::kWhite),
      outlined(found, report::kSkyBlue),
      {{"Dice", fmt::format("{:.3f}", 2 * shared / total)},
       {"Minimal lumen area", fmt::format("{:.2f} mm², truly {:.2f}",
                                          result.summary.minimum.value_or(lumen::Site{0, NAN}).area_mm2, smallest)}}};
}

const Registered<SimulatePullback> registered({"simulate pullback",
                                               "Simulate an OCT pullback as DICOM, with its true lumen",
                                               "biokern simulate pullback --struts 8 --branches 1 -o phantom"});
const DemoSection section(3, "OCT lumen", demonstrate);

}  // namespace
}  // namespace biokern::cli
