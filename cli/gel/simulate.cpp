// `biokern simulate gel`.
#include "biokern/simulate/gel.hpp"
#include "cli/command.hpp"
#include "cli/run.hpp"

namespace biokern::cli {
namespace {

class SimulateGel : public Command {
 public:
  OptionList flags() override { return describe(output_, false) + settings(); }

  void run(Context& context) override {
    Run run(context, "simulate gel", output_);
    const Table truth = replicates_ ? write_study(context, run) : write_one(context, run);
    io::write_csv(run.file("truth.csv"), truth);
    run.summary()["spots"] = options_.spots.emplace(truth.rows());
    run.record(settings());
    run.finish();
  }

 private:
  OptionList settings() {
    return describe(options_) +
           OptionList{option("replicates", replicates_, "Write a study, design.csv, with two groups of this many gels",
                             between(2, 50))};
  }

  static void write_gel(Context& context, const std::filesystem::path& path, const Image<float>& image) {
    io::write(context, path, io::to_scalar(context, io::as_array(image), io::Scalar::u16));
  }

  Table write_one(Context& context, Run& run) const {
    const simulate::Gel phantom = run.timed("compute", [&] { return simulate::gel(options_); });
    write_gel(context, run.file("gel.tif"), phantom.image);
    return to_table(phantom.spots);
  }

  Table write_study(Context& context, Run& run) const {
    const simulate::GelStudy study = run.timed("compute", [&] { return simulate::gel_study(options_, *replicates_); });
    std::vector<std::string> files;
    std::vector<std::string> groups;
    for (int i = 0; i < std::ssize(study.images); ++i) {
      groups.emplace_back(i < *replicates_ ? "control" : "treated");
      files.push_back(fmt::format("{}{}.tif", groups.back(), i % *replicates_ + 1));
      write_gel(context, run.file(files.back()), study.images[i]);
    }
    io::write_csv(run.file("design.csv"), {{{"file", files}, {"group", groups}}});
    return to_table(study);
  }

  Output output_;
  simulate::GelOptions options_;
  std::optional<int> replicates_;
};

const Registered<SimulateGel> registered({"simulate gel", "Write a simulated gel, gel.tif, and its spots, truth.csv",
                                          "biokern simulate gel --seed 7 -o phantom"});

}  // namespace
}  // namespace biokern::cli
