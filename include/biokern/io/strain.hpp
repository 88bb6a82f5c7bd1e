// Reading RF frames, and writing strain fields.
#pragma once

#include "biokern/io/read.hpp"
#include "biokern/strain.hpp"

namespace biokern::io {

struct RfReadOptions {
  /// The array in a MAT or HDF5 file; else its only matrix.
  std::string variable;
  /// The file's axes, slowest first, as the letters s (sample), l (line) and f (frame). Found when empty.
  std::string axes;
  /// For a file without a header: one frame as stored, slowest axis first, such as "2000x128".
  std::string raw_shape;
  /// Little-endian.
  Scalar raw_type = Scalar::i16;
  Index raw_offset_bytes = 0;
  /// For IQ data: the frequency that it was mixed down from.
  std::optional<double> demodulation_hz;
  /// As in `ReadOptions`.
  Index max_pixels = ReadOptions{}.max_pixels;
};

[[nodiscard]] OptionList describe(RfReadOptions& options);

struct RfFrames {
  /// x is the line, y the sample and z the frame. The spacing is the file's, where it has a plausible one.
  Image<float> frames;
  /// As given, or else from an Ultrasonix header. For IQ data, that of the rebuilt RF.
  std::optional<double> sampling_rate_hz;
  /// As in the options.
  std::string axes;
};

/// Any array that `read` opens, an Ultrasonix .rf file, or raw values. Complex values are IQ data, sampled at
/// `sampling_rate_hz`. Throws InvalidInput.
[[nodiscard]] RfFrames read_rf(Context& context, const std::filesystem::path& path, const RfReadOptions& options = {},
                               std::optional<double> sampling_rate_hz = {});
/// What `read_rf` makes of an array.
[[nodiscard]] RfFrames to_rf(Context& context, Array array, const RfReadOptions& options = {},
                             std::optional<double> sampling_rate_hz = {});

/// A version 5 MAT file with every field of `result`, indexed [sample, line].
void write_fields(const std::filesystem::path& path, const strain::Result& result);

}  // namespace biokern::io
