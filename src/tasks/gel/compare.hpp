// `gel compare`: the spots that differ between groups of gels.
#pragma once

#include "tasks/gel/review.hpp"

namespace biokern::tasks {

class GelCompare : public Task {
 public:
  GelCompare()
      : Task({"gel compare", "Align gels and find the spots that differ between groups",
              "biokern gel compare design.csv -o study"}) {}

  void read(Run& run) override;
  void compute(Run& run) override;
  void save(Run& run) override;
  /// That of the first image, which is read for it.
  [[nodiscard]] Shape grid(Context& context) const override;

  /// A sheet, from which the next two are read; or else give those.
  io::Path design;
  std::vector<gel::Sample> samples;
  /// One for each sample. Each is read when it is needed.
  std::vector<Source> images;
  GelReview review;

  gel::Comparison result;
  Table volumes;
  Table differential;
  Table picking;
  Table positions;
  Table image_table;

 private:
  OptionList describe_positionals() override;
  OptionList describe_flags() override;
  [[nodiscard]] std::function<Image<float>(Index)> loader(Run& run) const;

  io::Path landmarks_;
  gel::CompareOptions options_;
  io::ReadOptions reading_;
};

}  // namespace biokern::tasks
