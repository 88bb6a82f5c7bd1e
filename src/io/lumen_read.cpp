// From any image file to the 8-bit frames of a pullback.
#include <cmath>
#include <cstring>

#include "biokern/io/lumen.hpp"
#include "io/files.hpp"

namespace biokern::io {
namespace {

void stretch(const Image<float>& frame, bool log_compress, std::uint8_t* pixels) {
  const auto [low, high] = std::ranges::minmax(frame);
  const auto level = [&, floor = low](float value) { return log_compress ? std::log1p(value - floor) : value - floor; };
  const float gain = high > low ? 255 / level(high) : 0;
  std::ranges::transform(frame, pixels,
                         [&](float value) { return static_cast<std::uint8_t>(std::nearbyint(level(value) * gain)); });
}

lumen::PolarLayout layout_of(const PolarScan& scan) {
  // DICOM counts from straight up, and contours from the right.
  lumen::PolarLayout layout{scan.depth_offset.at(0), scan.first_line_degrees - 90, scan.clockwise};
  if (std::ranges::min(scan.depth_offset) == std::ranges::max(scan.depth_offset)) return layout;
  for (const double offset : scan.depth_offset) layout.drift.push_back(std::lround(offset - layout.first_sample));
  return layout;
}

}  // namespace

OptionList describe(PullbackReadOptions& options) {
  OptionList file = describe(options.file);
  std::erase_if(file, [](const Option& o) { return o.name == "spacing" || o.name == "resample"; });
  return OptionList{option("polar", options.polar,
                           "Rows are A-lines over one clockwise turn, though the file does not say so"),
                    option("log-compress", options.log_compress, "Take the logarithm of values of more than 8 bits")} +
         file;
}

lumen::Pullback open_pullback(Context& context, const Path& path, const PullbackReadOptions& options) {
  const Reader reader(context, path, options.file);
  const Header& header = reader.header();
  require_volume(header);
  const bool is_bytes = header.scalar == Scalar::u8;
  const auto read = [&context, reader, is_bytes, log_compress = options.log_compress](Index frame,
                                                                                      std::uint8_t* pixels) {
    const Array array = reader.read({frame, frame + 1});
    if (is_bytes) {
      std::memcpy(pixels, array.storage.get(), array.bytes());
    } else {
      stretch(to_grey(context, array), log_compress, pixels);
    }
    if (!reader.header().white_is_zero) return;
    for (std::uint8_t& pixel : std::span(pixels, array.extent().size())) pixel = 255 - pixel;
  };
  lumen::Pullback pullback(header.extent(), is_bytes ? header.channels : 1, read, header.geometry.spacing_mm);
  if (options.polar) pullback.polar.emplace();
  if (header.polar) {
    pullback.polar = layout_of(*header.polar);
    if (header.polar->sample_spacing_mm > 0) pullback.spacing_mm.x = header.polar->sample_spacing_mm;
  }
  // A writer's default of 1 mm, or a scanner's dots per inch, is no calibration.
  if (pullback.spacing_mm.x > 0.1) pullback.spacing_mm = {};
  return pullback;
}

}  // namespace biokern::io
