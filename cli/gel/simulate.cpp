// `biokern simulate gel`, and the gel's section of the demo.
#include "biokern/simulate/gel.hpp"
#include "cli/command.hpp"
#include "cli/demo.hpp"
#include "cli/run.hpp"
#include "report/gel.hpp"

namespace biokern::cli {
namespace {

using simulate::GelSpot;

class SimulateGel : public Command {
 public:
  OptionList flags() override { return describe(output_, false) + describe(options_); }

  void run(Context& context) override {
    Run run(context, "simulate gel", output_);
    const simulate::Gel phantom = run.timed("compute", [&] { return simulate::gel(options_); });
    options_.spots = std::ssize(phantom.spots);
    run.record(describe(options_));
    run.summary()["spots"] = phantom.spots.size();
    Table truth;
    truth.add("x", phantom.spots, &GelSpot::x);
    truth.add("y", phantom.spots, &GelSpot::y);
    truth.add("sigma_x", phantom.spots, &GelSpot::sigma_x);
    truth.add("sigma_y", phantom.spots, &GelSpot::sigma_y);
    truth.add("height", phantom.spots, &GelSpot::height);
    truth.add("volume", phantom.spots, &GelSpot::volume);
    io::write_csv(run.file("truth.csv"), truth);
    io::write(context, run.file("gel.tif"), io::to_scalar(context, io::as_array(phantom.image), io::Scalar::u16));
    run.finish();
  }

 private:
  Output output_;
  simulate::GelOptions options_;
};

const Registered<SimulateGel> registered({"simulate gel", "Write a simulated gel, gel.tif, and its spots, truth.csv",
                                          "biokern simulate gel --seed 7 -o phantom"});

Demonstration demonstrate(Context& context) {
  const simulate::Gel phantom = simulate::gel({.size = 300, .spots = 60, .spot_sigma = 4, .artefacts = false});
  const gel::Result result = gel::detect(context, phantom.image);
  std::vector<std::array<double, 2>> centres;
  for (const gel::Spot& spot : result.spots) centres.push_back({spot.x, spot.y});

  constexpr Index kSide = 600;
  report::Picture truth = report::fit(report::gel_picture(phantom.image, gel::Polarity::dark), kSide, kSide);
  auto found = report::Picture::copy_of(truth);
  report::draw_outlines(found, result.labels.view(), report::kVermilion, 2);
  for (const GelSpot& spot : phantom.spots) {
    const report::Point centre{2 * spot.x + 0.5, 2 * spot.y + 0.5};
    report::draw_line(truth, centre, centre, report::kSkyBlue, 7);
  }
  return {"A 16-bit gel with an uneven background and noise. Dots mark the true centres, and outlines the spots found.",
          std::move(truth),
          std::move(found),
          {{"True spots found",
            fmt::format("{} of {}", simulate::count_found(phantom.spots, centres), phantom.spots.size())},
           {"Spots reported", std::to_string(result.spots.size())}}};
}

const DemoSection section(1, "Gel spots", demonstrate);

}  // namespace
}  // namespace biokern::cli
