// From the files of scanners to their arrays, with the rates and geometry that they state.
#include <numbers>

#include "core/text.hpp"
#include "io/formats.hpp"
#include "io/strain/workspaces.hpp"

namespace biokern::io {
namespace {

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
Scan read_ultrasonix(Context& context, const Path& path) {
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
  // Linear arrays transmit at 5 MHz or more.
  Scan scan{array, {.axes = "fls", .may_be_sector = header[14] > 0 && header[14] < 5'000'000}};
  if (header[15] > 0) scan.facts.sampling_rate_hz = header[15];
  return scan;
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

/// The lines of a text header that start with `key` and a separator, without those.
std::vector<std::string_view> entries(std::string_view header, std::string_view key) {
  std::vector<std::string_view> found;
  for (std::string_view line : split(header, '\n')) {
    line = trim(line);
    if (!line.starts_with(key)) continue;
    line = trim(line.substr(key.size()));
    if (line.starts_with(':') || line.starts_with('=')) found.push_back(trim(line.substr(1)));
  }
  return found;
}

std::optional<double> entry(std::string_view header, std::string_view key, std::string_view unit = "") {
  const auto found = entries(header, key);
  if (found.empty() || !found.front().ends_with(unit)) return {};
  return to_number(trim(found.front().substr(0, found.front().size() - unit.size())));
}

/// With what the .yml file beside it says.
Scan describe_clarius(Context& context, const Path& path, Array array) {
  Scan scan{std::move(array), {.axes = "fls"}};
  const Path beside = Path(path).replace_extension(".yml");
  if (!exists(beside)) return scan;
  const std::string text = read_bytes(beside);
  if (const auto rate = entry(text, "sampling rate", "MHz")) scan.facts.sampling_rate_hz = *rate * 1e6;
  const auto megahertz = entry(text, "transmit frequency", "MHz");
  if (megahertz && is_complex(scan.array.scalar)) scan.demodulation_hz = *megahertz * 1e6;
  const auto lines = entries(text, "- {rx element");
  std::vector<Index>& shape = scan.array.shape;
  if (std::ssize(lines) != shape[1]) return scan;
  const auto angle = [](std::string_view line) { return trim(line.substr(line.rfind(':') + 1)); };
  scan.facts.may_be_sector = angle(lines.front()) != angle(lines.back()) || megahertz.value_or(5) < 5;
  if (!scan.facts.may_be_sector && !angle(lines.front()).starts_with("0 ")) {
    context.warn({"steered_lines", "",
                  say("{}: its lines are steered, so z runs along them and shear is not corrected", path.string())});
  }
  // Doppler data sends each line several times in a row; those pulses are the frames.
  const Index pulses = std::ranges::count(lines, lines.front());
  if (pulses > 1 && shape[0] == 1 && shape[1] % pulses == 0 && lines[pulses - 1] == lines.front()) {
    shape = {shape[1] / pulses, pulses, shape[2]};
    scan.facts.axes = "lfs";
  }
  return scan;
}

/// With the geometry of ITKUltrasound's curvilinear images, whose first axis runs along the lines.
Scan describe_metaimage(const Path& path, Array array) {
  const std::string header = InputFile(path).head(4096);
  Scan scan{std::move(array)};
  const auto radians = entry(header, "LateralAngularSeparation");
  const auto sample_mm = entry(header, "RadiusSampleSize");
  const std::vector<Index>& shape = scan.array.shape;
  if (!radians || !sample_mm || shape.size() < 2 || shape.size() > 3) return scan;
  scan.facts.axes = shape.size() == 2 ? "ls" : "fls";
  scan.facts.sector_degrees = *radians * static_cast<double>(shape[shape.size() - 2] - 1) * 180 / std::numbers::pi;
  scan.facts.apex_mm = entry(header, "FirstSampleDistance").value_or(0);
  scan.spacing_mm.y = sample_mm;
  return scan;
}

}  // namespace

std::vector<Scan> read_scans(Context& context, const Path& path, const RfReadOptions& options) {
  RfReadOptions checked = options;
  validate(describe(checked));
  if (!options.raw_shape.empty()) return alone({read_raw(context, path, options)});
  if (extension_of(path) == ".rf") return alone(read_ultrasonix(context, path));
  if (extension_of(path) == ".raw") return alone(describe_clarius(context, path, read_clarius(context, path)));
  const Format format = is_regular_file(path) && file_size(path) > 0 ? identify(path) : Format::unknown;
  if (format != Format::mat && format != Format::hdf5) {
    Array array = read(context, path, {.variable = options.variable, .max_pixels = options.max_pixels});
    return alone(format == Format::metaimage ? describe_metaimage(path, array) : Scan{array});
  }
  std::vector<Scan> scans;
  for (const std::string_view variable : split(options.variable, ','))
    scans.push_back(read_workspace(context, path, std::string(trim(variable)), options.max_pixels));
  return scans;
}

}  // namespace biokern::io
