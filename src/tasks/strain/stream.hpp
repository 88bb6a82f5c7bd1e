// Frames that arrive one at a time, with the reading, checks and warnings of `strain`.
#pragma once

#include "tasks/strain/frames.hpp"
#include "tasks/task.hpp"

namespace biokern::tasks {

/// `compute` takes the first frame and lets go of it. Its context must outlive the stream.
class StrainStream : public Task {
 public:
  StrainStream() : Task({"strain stream"}) {}

  void compute(Run& run) override;

  /// The motion from the frame before to this one. A refused frame changes nothing.
  [[nodiscard]] strain::Result push(Context& context, const Source& source);
  /// From the first frame to the latest. Throws InvalidInput before the second.
  [[nodiscard]] strain::Result total() const;

  [[nodiscard]] Shape grid(Context& /*context*/) const override { return shape_; }

  Source first;

 private:
  OptionList describe_flags() override;
  [[nodiscard]] Frames read_frame(Context& context, const Source& source) const;

  strain::Options options_;
  io::RfReadOptions reading_;
  Shape shape_;
  std::optional<strain::Stream> stream_;
  bool has_pair_ = false;
};

}  // namespace biokern::tasks
