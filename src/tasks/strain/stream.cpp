#include "tasks/strain/stream.hpp"

#include "biokern/strain/sequence.hpp"
#include "tasks/run.hpp"
#include "tasks/strain/summary.hpp"

namespace biokern::tasks {

OptionList StrainStream::describe_flags() { return describe(options_) + describe(reading_); }

Frames StrainStream::read_frame(Context& context, const Source& source) const {
  return join(context, read_frames(context, {&source, 1}, reading_, options_.sampling_rate_hz));
}

void StrainStream::compute(Run& run) {
  const Frames frame = read_frame(run.context, first);
  const strain::Options options = with_facts_of(run.context, frame.rf, options_);
  reading_.iq = frame.rf.iq;
  shape_ = frame.pixels.shape;
  stream_.emplace(run.context, shape_, options, frame.pixels.spacing_mm).push(frame.pixels);
  first = {};
}

strain::Result StrainStream::push(Context& context, const Source& source) {
  stream_->push(read_frame(context, source).pixels);
  if (!std::exchange(has_pair_, true)) warn_unless_calibrated(context, stream_->pair());
  return strain::copy_of(stream_->pair());
}

strain::Result StrainStream::total() const {
  if (!has_pair_) refuse("there is no motion yet; push a second frame");
  return strain::copy_of(stream_->total());
}

}  // namespace biokern::tasks
