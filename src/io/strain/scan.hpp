// RF or IQ data as a file holds it, on its way to frames.
#pragma once

#include "biokern/io/strain.hpp"
#include "io/files.hpp"

namespace biokern::io {

struct Scan {
  Array array;
  /// What the format knows; `frames` is still empty.
  RfFrames facts;
  std::optional<double> demodulation_hz;
  /// Between lines and samples, where the array's own spacing does not say.
  Spacing spacing_mm;
};

[[nodiscard]] inline std::vector<Scan> alone(Scan scan) {
  std::vector<Scan> scans;
  scans.push_back(std::move(scan));
  return scans;
}

/// Several, if `options.variable` names several.
[[nodiscard]] std::vector<Scan> read_scans(Context& context, const Path& path, const RfReadOptions& options);
/// The frames of each scan. All IQ data gets the one form that its first two frames show.
[[nodiscard]] std::vector<RfFrames> to_rf(Context& context, std::vector<Scan> scans, const RfReadOptions& options,
                                          std::optional<double> sampling_rate_hz);

}  // namespace biokern::io
