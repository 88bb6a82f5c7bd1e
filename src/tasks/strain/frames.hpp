// RF frames from files and from memory.
#pragma once

#include "biokern/io/strain.hpp"
#include "tasks/source.hpp"

namespace biokern::tasks {

struct Frames {
  /// x is the line, y the sample and z the frame.
  ImageView<const float> pixels;
  /// Holds them, unless they are the caller's; and what their file says.
  io::RfFrames rf;
};

/// Each source's frames, which must agree in shape and sampling rate. All get the first one's spacing and that rate.
/// Real values in memory are [frame, sample, line] and stay where they are, unless they came from an image file or
/// `options` say otherwise.
[[nodiscard]] std::vector<Frames> read_frames(Context& context, std::span<const Source> sources,
                                              const io::RfReadOptions& options, std::optional<double> sampling_rate_hz);

/// With the frames' rate, and their geometry where none is given.
[[nodiscard]] strain::Options with_facts_of(Context& context, const io::RfFrames& rf, strain::Options options);

/// As one stack.
[[nodiscard]] Frames join(Context& context, std::vector<Frames> parts);

}  // namespace biokern::tasks
