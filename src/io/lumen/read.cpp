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
  lumen::PolarLayout layout{
      scan.depth_offset.at(0), scan.first_line_degrees - 90, scan.clockwise, {}, scan.seam, scan.lines};
  if (std::ranges::min(scan.depth_offset) == std::ranges::max(scan.depth_offset)) return layout;
  for (const double offset : scan.depth_offset) layout.drift.push_back(std::lround(offset - layout.first_sample));
  return layout;
}

lumen::Pullback decoded(Context& context, const Header& header, const std::function<Array(Index)>& frame,
                        bool log_compress) {
  require_volume(header);
  log_compress |= header.linear_intensity;
  const bool is_bytes = header.scalar == Scalar::u8 && !header.linear_intensity;
  const auto read = [&context, frame, is_bytes, log_compress, inverted = header.white_is_zero](Index z,
                                                                                               std::uint8_t* pixels) {
    const Array array = frame(z);
    if (is_bytes) {
      std::memcpy(pixels, array.storage.get(), array.bytes());
    } else {
      stretch(to_grey(context, array), log_compress, pixels);
    }
    if (!inverted) return;
    for (std::uint8_t& pixel : std::span(pixels, array.extent().size())) pixel = 255 - pixel;
  };
  return {header.extent(), is_bytes ? header.channels : 1, read, header.geometry.spacing_mm};
}

lumen::Pullback calibrated(lumen::Pullback pullback, const Header& header, const PullbackReadOptions& options) {
  pullback.positions_mm = header.motion.positions_mm;
  pullback.moving = header.motion.frames;
  if (options.polar) pullback.polar.emplace();
  if (header.polar) {
    pullback.polar = layout_of(*header.polar);
    if (header.polar->sample_spacing_mm > 0) pullback.spacing_mm.x = header.polar->sample_spacing_mm;
  }
  return pullback;
}

/// MATLAB's users stack frames along the last axis. Only square frames along the first say otherwise.
bool has_frames_last(const Header& header) {
  const auto& shape = header.shape;
  return header.format.starts_with("MAT") && shape.size() == 3 && header.channels == 1 &&
         (shape[1] != shape[2] || shape[0] == shape[1]);
}

lumen::Pullback from_frames_last(Context& context, const Array& stack, const PullbackReadOptions& options) {
  Header header = stack;
  std::ranges::rotate(header.shape, header.shape.end() - 1);
  const auto frame = [stack, header](Index z) {
    Array one{header};
    one.shape[0] = 1;
    const auto bytes = static_cast<Index>(one.bytes());
    const Index each = bytes / one.extent().size();
    one.storage = Image<std::uint8_t>({bytes}).storage();
    for (Index i = 0; i < bytes; i += each)
      std::copy_n(stack.storage.get() + i * header.shape[0] + z * each, each, one.storage.get() + i);
    return one;
  };
  return calibrated(decoded(context, header, frame, options.log_compress), header, options);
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
  if (has_frames_last(reader.header())) return from_frames_last(context, reader.read(), options);
  const auto frame = [reader](Index z) { return reader.read({z, z + 1}); };
  return calibrated(decoded(context, reader.header(), frame, options.log_compress), reader.header(), options);
}

lumen::Pullback as_pullback(Context& context, const Array& array, const PullbackReadOptions& options) {
  require_volume(array);
  if (array.scalar == Scalar::u8 && !array.white_is_zero && !array.linear_intensity) {
    return calibrated(array.channels == 3 ? lumen::Pullback(array.image<Rgb>().view())
                                          : lumen::Pullback(array.image<std::uint8_t>().view()),
                      array, options);
  }
  const auto frame = [array](Index z) {
    Array one = array;
    one.shape = {1, array.extent().y, array.extent().x};
    one.storage = {array.storage, array.storage.get() + z * array.frame_bytes()};
    return one;
  };
  return calibrated(decoded(context, array, frame, options.log_compress), array, options);
}

}  // namespace biokern::io
