#include "io/dicom/instance.hpp"

#include <gdcmReader.h>
#include <gdcmUIDs.h>

#include <fstream>
#include <sstream>

#include "io/compression.hpp"
#include "io/dicom/fields.hpp"
#include "io/dicom/guard.hpp"
#include "io/layout.hpp"
#include "io/vector3.hpp"

namespace biokern::io::dicom {
namespace {

using Short = std::uint16_t;

/// Finds a frame's attributes in its own functional groups, then in the shared ones, then in the data set itself.
struct Scope {
  Fields top;
  Fields shared;
  Fields own;

  [[nodiscard]] Fields group(Tag sequence) const {
    for (const Fields& groups : {own, shared}) {
      if (Fields found = groups.first(sequence)) return found;
    }
    return top;
  }
};

std::vector<Rgb> palette_of(const Fields& top, const Path& path, int bits_allocated) {
  const auto first = top.binary<Short>(Tag::palette_descriptor, 1).value_or(0);
  const bool wide = top.binary<Short>(Tag::palette_descriptor, 2) == 16;
  const std::size_t entries = Short(top.binary<Short>(Tag::palette_descriptor).value_or(0) - 1) + 1;
  const auto level = [&](Tag tag, Index value) {
    const std::string_view table = top.bytes(tag);
    if (table.size() < entries || bits_allocated > 16)
      refuse_file(path, "its palette is segmented or missing; export it as RGB");
    const std::size_t entry = std::clamp<Index>(value - first, 0, static_cast<Index>(entries) - 1);
    return static_cast<std::uint8_t>(table.size() < 2 * entries ? table[entry] : table[2 * entry + (wide ? 1 : 0)]);
  };
  std::vector<Rgb> palette(std::size_t{1} << std::min(bits_allocated, 16));
  for (Index i = 0; i < std::ssize(palette); ++i) {
    palette[i] = {level(Tag::red_palette, i), level(Tag::green_palette, i), level(Tag::blue_palette, i)};
  }
  return palette;
}

Encoding encoding_of(const Fields& top, const gdcm::TransferSyntax& syntax, const Path& path) {
  Encoding encoding{.transfer_syntax = syntax.GetString(),
                    .compressed = syntax.IsEncapsulated(),
                    .big_endian = syntax.GetSwapCode() == gdcm::SwapCode::BigEndian,
                    .photometric = std::string(top.text(Tag::photometric)),
                    .samples = top.binary<Short>(Tag::samples).value_or(1),
                    .bits_allocated = top.binary<Short>(Tag::bits_allocated).value_or(0),
                    .is_signed = top.binary<Short>(Tag::is_signed) == 1,
                    .planar = top.binary<Short>(Tag::planar) == 1};
  encoding.bits_stored = top.binary<Short>(Tag::bits_stored).value_or(encoding.bits_allocated);
  encoding.high_bit = top.binary<Short>(Tag::high_bit).value_or(encoding.bits_stored - 1);
  const int bits = encoding.bits_allocated;
  const bool colour = encoding.samples == 3 &&
                      (encoding.photometric == "RGB" || (encoding.photometric.starts_with("YBR_") && bits == 8));
  if ((bits != 8 && bits != 16 && bits != 32) || encoding.bits_stored < 1 || encoding.high_bit >= bits ||
      encoding.high_bit + 1 < encoding.bits_stored || (encoding.samples != 1 && !colour)) {
    refuse_file(path, "its pixels ({}, {} samples, {} of {} bits) are not supported; export them in 8 or 16 bits",
                encoding.photometric, encoding.samples, encoding.bits_stored, bits);
  }
  if (encoding.photometric == "PALETTE COLOR") encoding.palette = palette_of(top, path, bits);
  return encoding;
}

Frame frame_of(const Scope& scope) {
  Frame frame;
  if (const auto p = scope.group(Tag::plane_position).numbers(Tag::position, 3); !p.empty()) {
    frame.position_mm = {p[0], p[1], p[2]};
  }
  if (const auto d = scope.group(Tag::plane_orientation).numbers(Tag::orientation, 6); !d.empty()) {
    const Vector3 row{d[0], d[1], d[2]};
    const Vector3 column{d[3], d[4], d[5]};
    if (length(cross(row, column)) > 0.5) frame.directions = {{(1 / length(row)) * row, (1 / length(column)) * column}};
  }
  const Fields rescale = scope.group(Tag::value_transformation);
  frame.slope = rescale.number(Tag::slope).value_or(0) == 0 ? 1 : *rescale.number(Tag::slope);
  frame.intercept = rescale.number(Tag::intercept).value_or(0);
  frame.padded_lines = scope.group(Tag::oct_frame).binary<Short>(Tag::padded_a_lines).value_or(0);
  return frame;
}

std::optional<double> positive(std::optional<double> value) {
  return value > 0 && std::isfinite(*value) ? value : std::nullopt;
}

/// The pitch of a pullback, or the spacing that a file without positions states.
std::optional<double> stated_pitch(Context& context, const std::vector<Scope>& scopes) {
  const Scope& scope = scopes.back();
  const auto distance = scope.group(Tag::intravascular_frame).binary<double>(Tag::longitudinal_distance);
  if (distance && positive(std::abs(*distance))) return std::abs(*distance);
  if (const auto gap = positive(scope.group(Tag::pixel_measures).number(Tag::spacing_between_slices))) return gap;
  const auto rate = positive(scope.top.number(Tag::pullback_rate));
  const auto milliseconds = positive(scope.top.number(Tag::frame_time));
  if (!rate || !milliseconds) return std::nullopt;
  const double pitch = *rate * *milliseconds / 1000;
  context.warn(
      {"derived_pitch", "frame-pitch",
       say("the frame pitch of {:.4g} mm is the pullback rate times the frame time, which some exports state wrongly",
           pitch)});
  return pitch;
}

Spacing pixel_spacing(const Scope& scope) {
  constexpr Short kCentimetres = 3;
  for (const Fields& region : scope.top.items(Tag::ultrasound_regions)) {
    if (region.binary<Short>(Tag::region_units_x) == kCentimetres &&
        region.binary<Short>(Tag::region_units_y) == kCentimetres) {
      return {positive(10 * std::abs(region.binary<double>(Tag::region_delta_x).value_or(0))),
              positive(10 * std::abs(region.binary<double>(Tag::region_delta_y).value_or(0)))};
    }
  }
  const auto between = scope.group(Tag::pixel_measures).numbers(Tag::pixel_spacing, 2);  // Rows first.
  return between.empty() ? Spacing{} : Spacing{positive(between[1]), positive(between[0])};
}

PolarScan polar_scan(const std::vector<Scope>& scopes) {
  const Fields& top = scopes[0].top;
  PolarScan scan{.sample_spacing_mm = positive(top.binary<double>(Tag::a_line_spacing)).value_or(0),
                 .first_line_degrees = top.binary<double>(Tag::first_a_line).value_or(0),
                 .clockwise = top.text(Tag::rotation) != "CC"};
  if (top.text(Tag::refractive_index_applied) != "YES") {
    scan.sample_spacing_mm /= positive(top.binary<double>(Tag::refractive_index)).value_or(1);
  }
  for (const Scope& scope : scopes) {
    const auto offset = scope.group(Tag::oct_frame).binary<std::int16_t>(Tag::z_offset).value_or(0);
    scan.depth_offset.push_back(top.text(Tag::z_offset_applied) == "YES" ? 0 : offset);
  }
  return scan;
}

Header header_of(Context& context, const Path& path, const std::vector<Scope>& scopes, const Encoding& encoding) {
  const Fields& top = scopes[0].top;
  const int type = (encoding.bits_allocated == 8    ? 0
                    : encoding.bits_allocated == 16 ? 2
                                                    : 4) +
                   (encoding.is_signed ? 1 : 0);
  Header header{.source = path,
                .format = "DICOM",
                .scalar = encoding.palette.empty() ? static_cast<Scalar>(type) : Scalar::u8,
                .shape = {top.binary<Short>(Tag::rows).value_or(0), top.binary<Short>(Tag::columns).value_or(0)},
                .channels = encoding.palette.empty() ? encoding.samples : 3,
                .geometry = {pixel_spacing(scopes[0])},
                .white_is_zero = encoding.photometric == "MONOCHROME1"};
  if (scopes.size() > 1) header.geometry.spacing_mm.z = stated_pitch(context, scopes);
  if (const auto padding = top.binary<Short>(Tag::padding)) {
    header.padding = encoding.is_signed ? static_cast<std::int16_t>(*padding) : *padding;
  }
  if (header.channels == 1) header.ceiling = std::exp2(encoding.bits_stored - (encoding.is_signed ? 1 : 0)) - 1;
  if (top.text(Tag::sop_class) == kPolarOctClass) header.polar = polar_scan(scopes);
  return header;
}

/// Shares the fragments after `offset` out among the frames. GDCM would load them all, and accept a cut one.
void locate_fragments(const InputFile& file, std::size_t offset, Instance& instance) {
  constexpr std::uint32_t kItem = 0xe000fffe;
  std::vector<Extent> items;
  for (std::array<std::uint32_t, 2> item{};; offset += sizeof item + item[1]) {
    file.read(offset, sizeof item, item.data());
    if (item[0] != kItem) break;
    items.push_back({offset + sizeof item, item[1]});
  }
  // Item 0 is the offset table. Where frames span fragments, each starts with its codec's first marker.
  const bool one_each = items.size() == instance.frames.size() + 1;
  std::size_t started = 0;
  for (std::size_t i = 1; i < items.size(); ++i) {
    std::array<std::uint8_t, 3> start{};
    file.read(items[i].offset, start.size(), start.data());
    const bool marked = start[0] == 0xff && (start[1] == 0xd8 || start[1] == 0x4f) && start[2] == 0xff;
    if (i == 1 || one_each || (marked && started < instance.frames.size())) ++started;
    instance.frames[started - 1].parts.push_back(items[i]);
  }
  if (started < instance.frames.size()) refuse_truncated(instance.header.source);
}

void locate_frames(const InputFile& file, std::size_t offset, Instance& instance) {
  const Encoding& encoding = instance.encoding;
  if (encoding.compressed) {
    locate_fragments(file, offset, instance);
    return;
  }
  const int samples = encoding.photometric == "YBR_FULL_422" ? 2 : encoding.samples;
  const std::size_t bytes = instance.header.extent().size() * samples * (encoding.bits_allocated / 8);
  std::uint32_t stated = 0;
  read_part(instance, {offset - sizeof stated, sizeof stated}, &stated);
  if (encoding.big_endian) swap_bytes(reinterpret_cast<std::byte*>(&stated), sizeof stated, Scalar::u32);
  const std::size_t available =
      std::min<std::size_t>(stated, (instance.inflated.empty() ? file.size() : instance.inflated.size()) - offset);
  if (bytes * instance.frames.size() > available) refuse_truncated(instance.header.source);
  for (std::size_t i = 0; i < instance.frames.size(); ++i) instance.frames[i].parts = {{offset + i * bytes, bytes}};
}

std::string name_of(std::string_view uid) {
  gdcm::UIDs names;
  return names.SetFromUID(std::string(uid).c_str()) ? names.GetName() : std::string(uid);
}

/// The header up to the pixel data, or as much of it as there is.
struct Parsed {
  gdcm::SmartPointer<gdcm::File> file;
  /// Where the pixel data starts; 0 if the stream ends before it.
  std::size_t pixel_offset = 0;
};

Parsed parse(std::istream&& stream, const Path& path) {
  // GDCM aborts on a stream that has run out, but gives up cleanly if running out throws.
  stream.exceptions(std::ios::eofbit | std::ios::failbit | std::ios::badbit);
  gdcm::Reader reader;
  reader.SetStream(stream);
  bool reached = false;
  guarded(path, [&] { reached = reader.ReadUpToTag(to_gdcm(Tag::pixels), {to_gdcm(Tag::pixels)}); });
  if (!reached && !stream.eof())
    refuse_file(path, "its DICOM header ends early or is damaged; copy or export it again");
  return {&reader.GetFile(), reached ? static_cast<std::size_t>(stream.tellg()) : 0};
}

/// The data set of a file in the deflated transfer syntax; empty for any other.
std::string inflated_data_set(const InputFile& file, const Path& path) {
  constexpr std::size_t kMetaStart = 144;  // After the preamble, and the element that holds the meta header's length.
  constexpr std::string_view kDeflated = "1.2.840.10008.1.2.1.99";
  std::uint32_t length = 0;
  const std::string head = file.head(2048);
  if (head.size() >= kMetaStart && head.substr(128, 8) == std::string_view("DICM\2\0\0\0", 8)) {
    std::memcpy(&length, &head[kMetaStart - sizeof length], sizeof length);
  }
  return head.find(kDeflated) < kMetaStart + length ? inflate_raw(path, kMetaStart + length) : "";
}

Instance describe_file(Context& context, const InputFile& file, const Path& path) {
  std::string inflated = inflated_data_set(file, path);
  const auto [parsed, offset] =
      inflated.empty() ? parse(std::ifstream(path, std::ios::binary), path) : parse(std::istringstream(inflated), path);
  const Fields top(parsed->GetDataSet());
  const Fields meta(parsed->GetHeader());
  Instance instance{.header = {.source = path},
                    .uid = std::string(top.text(Tag::sop_instance)),
                    .series_uid = std::string(top.text(Tag::series)),
                    .series_number = std::string(top.text(Tag::series_number)),
                    .modality = std::string(top.text(Tag::modality)),
                    .echo = std::string(top.text(Tag::echo_number)),
                    .number = top.number(Tag::instance_number).value_or(0),
                    .is_localizer = top.text(Tag::image_type).find("LOCALIZER") != std::string_view::npos,
                    .inflated = std::move(inflated)};
  if (!top.binary<Short>(Tag::rows)) {
    instance.kind = name_of(top.text(Tag::sop_class).empty() ? meta.text(Tag::media_class) : top.text(Tag::sop_class));
    const bool is_other_class =
        instance.kind.find("Storage") != std::string::npos && instance.kind.find("Image") == std::string::npos;
    const bool is_private_class =
        !top.text(Tag::series).empty() && !top.text(Tag::sop_class).starts_with("1.2.840.10008.");
    if (!is_other_class && !is_private_class) refuse_truncated(path);
    return instance;
  }
  if (offset == 0) refuse_truncated(path);
  const gdcm::TransferSyntax syntax = parsed->GetHeader().GetDataSetTransferSyntax();
  const std::string_view stated_syntax = meta.text(Tag::transfer_syntax);
  if (!syntax.IsValid() || stated_syntax.starts_with("1.2.840.10008.1.2.4.1") ||
      stated_syntax.starts_with("1.2.840.10008.1.2.4.2")) {
    refuse_file(path, "its compression ({}) is not supported; export it uncompressed", name_of(stated_syntax));
  }
  instance.encoding = encoding_of(top, syntax, path);

  // No frame is smaller than a byte, which bounds their number before any is described.
  const double count = top.number(Tag::frames).value_or(1);
  if (count < 1 || count > static_cast<double>(file.size() + instance.inflated.size())) refuse_truncated(path);
  std::vector<Fields> own = top.items(Tag::frame_groups);
  own.resize(static_cast<std::size_t>(count));
  std::vector<Scope> scopes;
  const Fields shared = top.first(Tag::shared_groups);
  for (const Fields& groups : own) instance.frames.push_back(frame_of(scopes.emplace_back(Scope{top, shared, groups})));
  instance.header = header_of(context, path, scopes, instance.encoding);

  locate_frames(file, offset, instance);
  return instance;
}

}  // namespace

Instance read_instance(Context& context, const Path& path) {
  const InputFile file(path);
  Instance instance;
  guarded(path, [&] { instance = describe_file(context, file, path); });  // GDCM parses some sequences on demand.
  return instance;
}

}  // namespace biokern::io::dicom
