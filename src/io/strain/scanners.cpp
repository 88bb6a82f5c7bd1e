#include "io/strain/scanners.hpp"

#include "core/text.hpp"

namespace biokern::io {

Array read_raw(Context& context, const Path& path, const RfReadOptions& options) {
  const auto parts = split(options.raw_shape, 'x');
  const Index rows = to_integer(parts.front()).value_or(0);
  const Index columns = to_integer(parts.back()).value_or(0);
  if (parts.size() != 2 || std::min(rows, columns) < 1 || std::max(rows, columns) > Index{1} << 24) {
    refuse("--raw-shape is '{}'; give one frame as it is stored, as in 2000x128", options.raw_shape);
  }
  const InputFile file(path);
  const Index frame = rows * columns * static_cast<Index>(size_of(options.raw_type));
  const Index bytes = static_cast<Index>(file.size()) - options.raw_offset_bytes;
  if (bytes < frame || bytes % frame != 0) {
    refuse_file(
        path,
        "its {} bytes are not whole frames of {} {} values ({} bytes); check --raw-shape, --raw-type and --raw-offset",
        bytes, options.raw_shape, to_string(options.raw_type), frame);
  }
  Array array{{.source = path, .format = "raw", .scalar = options.raw_type, .shape = {bytes / frame, rows, columns}}};
  array.storage = context.allocate(array.bytes());
  file.read(options.raw_offset_bytes, array.bytes(), array.storage.get());
  return array;
}

/// Frames follow a header of 19 integers, line after line. Older scanners put a number before each frame.
Array read_ultrasonix(Context& context, const Path& path, std::optional<double>& sampling_rate_hz) {
  const InputFile file(path);
  std::array<std::int32_t, 19> header{};
  file.read(0, sizeof header, header.data());
  const auto [type, frames, lines, samples, bits] = std::tuple(header[0], header[1], header[2], header[3], header[4]);
  constexpr int kRf = 16;
  if (type != kRf || bits != 16 || std::min({frames, lines, samples}) < 1 || std::max(lines, samples) > 1 << 20) {
    refuse_file(path,
                "is not 16-bit Ultrasonix RF (its header gives type {}, {} bits and {} frames); for plain values give "
                "--raw-shape",
                type, bits, frames);
  }
  Array array{{.source = path, .format = "Ultrasonix", .scalar = Scalar::i16, .shape = {frames, lines, samples}}};
  const std::size_t each = (file.size() - sizeof header) / frames;
  if (each < array.frame_bytes()) refuse_truncated(path);
  const std::size_t tag = each - array.frame_bytes();
  if (tag != 0 && tag != 4)
    refuse_file(path, "is longer than its {} frames of {} lines and {} samples", frames, lines, samples);
  array.storage = context.allocate(array.bytes());
  for (int i = 0; i < frames; ++i) {
    file.read(sizeof header + i * each + tag, array.frame_bytes(), array.storage.get() + i * array.frame_bytes());
  }
  if (!sampling_rate_hz && header[15] > 0) sampling_rate_hz = header[15];
  return array;
}

/// Frames follow a header of five integers, each after its time in 8 bytes. IQ samples are pairs of 16-bit numbers.
Array read_clarius(Context& context, const Path& path) {
  const InputFile file(path);
  std::array<std::uint32_t, 5> header{};
  if (file.size() >= sizeof header) file.read(0, sizeof header, header.data());
  const auto [id, frames, lines, samples, bytes] = header;
  constexpr std::size_t kTimeBytes = 8;
  const double size = sizeof header + frames * (kTimeBytes + 1.0 * lines * samples * bytes);
  if ((bytes != 2 && bytes != 4) || std::min({frames, lines, samples}) < 1 || size != static_cast<double>(file.size()))
    refuse_file(path, "is not a whole file of Clarius RF or IQ data; for plain values give --raw-shape");
  Array array{{.source = path,
               .format = "Clarius",
               .scalar = Scalar::i16,
               .shape = {frames, lines, Index{samples} * bytes / 2}}};
  array.storage = context.allocate(array.bytes());
  for (std::size_t i = 0, each = array.frame_bytes(); i < frames; ++i)
    file.read(sizeof header + i * (kTimeBytes + each) + kTimeBytes, each, array.storage.get() + i * each);
  if (bytes == 2) return array;
  array = to_scalar(context, array, Scalar::f32);
  array.scalar = Scalar::c64;
  array.shape.back() = samples;
  return array;
}

}  // namespace biokern::io
