// `gel detect`: the spots of one gel.
#pragma once

#include "tasks/gel/review.hpp"

namespace biokern::tasks {

class GelDetect : public Task {
 public:
  GelDetect()
      : Task({"gel detect", "Find, outline and measure the protein spots of a 2-D gel",
              "biokern gel detect gel.tif -o spots"}) {}

  void read(Run& run) override;
  void compute(Run& run) override;
  void save(Run& run) override;
  [[nodiscard]] Shape grid(Context& /*context*/) const override { return scan.pixels.shape; }

  Source image;
  GelReview review;

  Loaded<float> scan;
  gel::Result result;
  Table spots;

 private:
  OptionList describe_positionals() override;
  OptionList describe_flags() override;

  gel::Options options_;
  io::ReadOptions reading_;
};

}  // namespace biokern::tasks
