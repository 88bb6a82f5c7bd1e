// `biokern gel detect`.
#include "cli/command.hpp"
#include "cli/run.hpp"
#include "report/gel.hpp"

namespace biokern::cli {
namespace {

class Detect : public Command {
 public:
  OptionList positionals() override { return {option("image", path_, "A scanned gel").required()}; }
  OptionList flags() override { return describe(output_) + describe(options_) + describe(read_options_); }

  void run(Context& context) override {
    Run run(context, "gel detect", output_);
    const io::Array scan = run.read("image", path_, read_options_);
    if (scan.extent().z > 1)
      io::refuse_file(path_, "holds {} frames but a gel is one; save that alone", scan.extent().z);
    const Image<float> image = run.timed("read", [&] { return io::to_grey(context, scan); });
    gel::Result result = run.timed("compute", [&] { return gel::detect(context, image, options_); });

    run.record(describe(result.settings));
    run.summary()["spots"] = result.spots.size();
    run.summary()["saturated_spots"] = std::ranges::count(result.spots, true, &gel::Spot::saturated);
    io::write_csv(run.file("spots.csv"), gel::to_table(result.spots));
    const bool fits_16_bits = result.spots.size() <= 65535;
    io::write(context, run.file("labels.tif"),
              io::to_scalar(context, io::as_array(result.labels), fits_16_bits ? io::Scalar::u16 : io::Scalar::i32));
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
  io::ReadOptions read_options_;
};

const Registered<Detect> registered({"gel detect", "Find, outline and measure the protein spots of a 2-D gel",
                                     "biokern gel detect gel.tif -o spots"});

}  // namespace
}  // namespace biokern::cli
