// Reading RF frames, and writing strain fields.
#pragma once

#include "biokern/io/read.hpp"
#include "biokern/strain.hpp"

namespace biokern::io {

struct RfReadOptions {
  /// The array in a MAT or HDF5 file, or several with commas between; else its beamformed data or its only matrix.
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
  strain::IqForm iq = strain::IqForm::automatic;
};

[[nodiscard]] OptionList describe(RfReadOptions& options);

struct RfFrames {
  /// x is the line, y the sample and z the frame. The spacing is the file's, where it has a plausible one.
  Image<float> frames;
  /// As given, or else the file's. For IQ data, that of the rebuilt RF.
  std::optional<double> sampling_rate_hz;
  /// As in the options, with what was found filled in.
  std::string axes;
  strain::IqForm iq = strain::IqForm::automatic;
  /// As in `strain::Options`, if the file has them.
  std::optional<double> sector_degrees;
  std::optional<double> apex_mm;
  /// The file names a probe that is likely to be convex or phased, but not its geometry.
  bool may_be_sector = false;
};

/// Any array that `read` opens; a Verasonics, zea, USTB, Clarius or Ultrasonix file; or raw values. Complex values are
/// IQ data, sampled at `sampling_rate_hz`. Throws InvalidInput.
[[nodiscard]] RfFrames read_rf(Context& context, const std::filesystem::path& path, const RfReadOptions& options = {},
                               std::optional<double> sampling_rate_hz = {});
/// What `read_rf` makes of an array.
[[nodiscard]] RfFrames to_rf(Context& context, Array array, const RfReadOptions& options = {},
                             std::optional<double> sampling_rate_hz = {});

/// A version 5 MAT file with every field of `result`, indexed [sample, line].
void write_fields(const std::filesystem::path& path, const strain::Result& result);

}  // namespace biokern::io
