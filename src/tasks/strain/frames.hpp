// RF frames from files and from memory.
#pragma once

#include "biokern/io/strain.hpp"
#include "tasks/source.hpp"

namespace biokern::tasks {

struct Frames {
  /// x is the line, y the sample and z the frame.
  ImageView<const float> pixels;
  /// Holds them, unless they are the caller's; and the sampling rate and the axes.
  io::RfFrames rf;
};

/// Real values in memory are [frame, sample, line] and stay where they are, unless they came from an image file or
/// `options` say otherwise.
[[nodiscard]] Frames read_frames(Context& context, const Source& source, const io::RfReadOptions& options,
                                 std::optional<double> sampling_rate_hz);

/// Each source's frames, which must agree in shape and sampling rate. All get the first one's spacing and that rate.
[[nodiscard]] std::vector<Frames> read_frames(Context& context, std::span<const Source> sources,
                                              const io::RfReadOptions& options, std::optional<double> sampling_rate_hz);

/// As one stack.
[[nodiscard]] Frames join(Context& context, std::vector<Frames> parts);

}  // namespace biokern::tasks
