// `biokern gel compare`.
#include "cli/command.hpp"
#include "cli/gel/review.hpp"
#include "io/summaries.hpp"
#include "report/gel_compare.hpp"

namespace biokern::cli {
namespace {

class Compare : public Command {
 public:
  OptionList positionals() override {
    return {option("design", path_, "A sheet with file and group; for DIGE also gel and channel").required()};
  }

  OptionList flags() override {
    return describe(output_) + describe(options_) + review_.flags() +
           OptionList{option("landmarks", landmarks_path_, "A sheet with file, x, y, reference_x and reference_y")} +
           describe(read_options_);
  }

  void run(Context& context) override {
    Run run(context, "gel compare", output_);
    run.add_input("design", path_);
    io::Design design = io::read_design(path_);
    if (!landmarks_path_.empty()) {
      run.add_input("landmarks", landmarks_path_);
      io::read_landmarks(landmarks_path_, design);
    }
    review_.read(run);
    for (const auto& file : design.files) run.add_input("image", file);
    const auto load = [&](Index i) {
      return run.timed("read", [&] { return gel_image(context, io::read(context, design.files[i], read_options_)); });
    };
    gel::Comparison result =
        run.timed("compute", [&] { return gel::compare(context, design.samples, load, options_, review_.edits); });

    run.record(describe(result.settings));
    run.summary() = io::summary_of(result);
    io::write_csv(run.file("volumes.csv"), gel::volume_table(design.samples, result));
    review_.write_table(run, "differential.csv", gel::differential_table(result));
    review_.write_table(run, "picking.csv", gel::picking_table(design.samples, result));
    review_.write_outlines(context, run, result.detection);
    io::write(context, run.file("fused.tif"), io::as_array(result.fused));
    run.report("Differences between gels",
               [&](report::Page& page) { return report::add_comparison(page, design.samples, load, result); });
    run.finish();
  }

 private:
  std::filesystem::path path_;
  std::filesystem::path landmarks_path_;
  Output output_;
  gel::CompareOptions options_;
  GelReview review_;
  io::ReadOptions read_options_;
};

const Registered<Compare> registered({"gel compare", "Align gels and find the spots that differ between groups",
                                      "biokern gel compare design.csv -o study"});

}  // namespace
}  // namespace biokern::cli
