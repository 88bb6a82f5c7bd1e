// Phantoms with the calibration that their files carry.
#pragma once

#include "biokern/io/array.hpp"
#include "biokern/simulate/pullback.hpp"
#include "core/fail.hpp"

namespace biokern::io {

/// The frames of a phantom made with `options`; with `sepia`, as a console exports them.
[[nodiscard]] inline Array pullback_array(const simulate::PullbackPhantom& phantom,
                                          const simulate::PullbackOptions& options, bool sepia) {
  if (sepia && options.a_lines > 0) refuse("polar frames are grey; drop --sepia or --a-lines");
  Array frames = sepia ? as_array(simulate::as_console_export(phantom.frames)) : as_array(phantom.frames);
  if (options.a_lines > 0)
    frames.polar = PolarScan{options.field_mm / options.size, std::vector<double>(options.frames), 90};
  return frames;
}

}  // namespace biokern::io
