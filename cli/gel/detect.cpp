// `biokern gel detect`.
#include "cli/command.hpp"
#include "cli/gel/review.hpp"
#include "report/gel.hpp"

namespace biokern::cli {
namespace {

class Detect : public Command {
 public:
  OptionList positionals() override { return {option("image", path_, "A scanned gel").required()}; }
  OptionList flags() override {
    return describe(output_) + describe(options_) + review_.flags() + describe(read_options_);
  }

  void run(Context& context) override {
    Run run(context, "gel detect", output_);
    review_.read(run);
    const Image<float> image =
        run.timed("read", [&] { return gel_image(context, run.read("image", path_, read_options_)); });
    gel::Result result = run.timed("compute", [&] { return gel::detect(context, image, options_, review_.edits); });

    run.record(describe(result.settings));
    run.summary()["spots"] = result.spots.size();
    run.summary()["saturated_spots"] = std::ranges::count(result.spots, true, &gel::Spot::saturated);
    review_.write_table(run, "spots.csv", gel::to_table(result));
    review_.write_outlines(context, run, result);
    run.report("Protein spots", [&](report::Page& page) {
      report::Picture overlay = report::gel_overlay(image, result);
      report::add_gel(page, overlay, result);
      return overlay;
    });
    run.finish();
  }

 private:
  std::filesystem::path path_;
  Output output_;
  gel::Options options_;
  GelReview review_;
  io::ReadOptions read_options_;
};

const Registered<Detect> registered({"gel detect", "Find, outline and measure the protein spots of a 2-D gel",
                                     "biokern gel detect gel.tif -o spots"});

}  // namespace
}  // namespace biokern::cli
