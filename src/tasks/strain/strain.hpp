// `strain`: displacement and strain from a pair, or a sequence, of RF frames.
#pragma once

#include "biokern/strain/sequence.hpp"
#include "tasks/strain/frames.hpp"
#include "tasks/task.hpp"

namespace biokern::tasks {

class Strain : public Task {
 public:
  Strain()
      : Task({"strain", "Measure tissue motion and strain between ultrasound RF frames",
              "biokern strain pre.mat post.mat --sampling-rate 40e6 --pitch 0.1 -o out"}) {}

  void read(Run& run) override;
  void compute(Run& run) override;
  void save(Run& run) override;
  [[nodiscard]] Shape grid(Context& context) const override;

  Source pre;
  Source post;
  /// Sum the motion even of only two frames.
  bool always_follows = false;

  /// Of the best pair.
  strain::Result result;
  /// For more than two frames. Its pairs count among all frames, also those that `--frames` leaves out.
  std::optional<strain::Sequence> sequence;

 private:
  OptionList describe_positionals() override;
  OptionList describe_flags() override;
  [[nodiscard]] ImageView<const float> frame(Index number) const;

  std::vector<io::Path> more_;
  strain::Options options_;
  io::RfReadOptions reading_;
  std::optional<Box> target_;
  std::optional<Box> background_;
  std::optional<Range> range_;
  Index max_gap_ = 1;
  /// One stack, or the two frames of a pair.
  std::vector<Frames> parts_;
  strain::PairScore best_;
};

}  // namespace biokern::tasks
