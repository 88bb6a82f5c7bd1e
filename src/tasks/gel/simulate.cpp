#include "tasks/gel/simulate.hpp"

#include "tasks/run.hpp"

namespace biokern::tasks {

OptionList SimulateGel::describe_flags() {
  return describe(options_) +
         OptionList{option("replicates", replicates_, "Make a study, design.csv, with two groups of this many gels",
                           between(2, 50))};
}

void SimulateGel::compute(Run& run) {
  const auto counts = [&](const Image<float>& image) {
    return io::to_scalar(run.context, io::as_array(image), io::Scalar::u16);
  };
  scans.clear();
  // A size that cannot fit fails here, not after the drawing: each pixel is held as a float and as a count.
  static_cast<void>(allocate(options_.size * options_.size * 6 * (replicates_ ? 2 * *replicates_ : 1)));
  if (replicates_) {
    const simulate::GelStudy study = simulate::gel_study(options_, *replicates_);
    for (int i = 0; i < std::ssize(study.images); ++i) {
      const char* group = i < *replicates_ ? "control" : "treated";
      scans.push_back({counts(study.images[i]), fmt::format("{}{}", group, i % *replicates_ + 1), group});
    }
    truth = to_table(study);
  } else {
    const simulate::Gel phantom = simulate::gel(options_);
    scans.push_back({counts(phantom.image), "gel"});
    truth = to_table(phantom.spots);
  }
  run.summary["spots"] = options_.spots.emplace(truth.rows());
}

void SimulateGel::save(Run& run) {
  const auto file_of = [](const Scan& scan) { return scan.name + ".tif"; };
  for (const Scan& scan : scans) io::write(run.context, run.file(file_of(scan)), scan.image);
  if (replicates_) {
    Table design;
    design.add("file", scans, file_of);
    design.add("group", scans, &Scan::group);
    io::write_csv(run.file("design.csv"), design);
  }
  io::write_csv(run.file("truth.csv"), truth);
}

}  // namespace biokern::tasks
