#include "io/dicom/instance.hpp"

#include <chrono>

#include "io/dicom/encoding.hpp"
#include "io/dicom/names.hpp"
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
    for (const Fields* groups : {&own, &shared}) {
      if (Fields found = groups->first(sequence)) return found;
    }
    return top;
  }
};

std::optional<double> finite(std::optional<double> value) {
  return value && std::abs(*value) < 1e12 ? value : std::nullopt;
}
std::optional<double> positive(std::optional<double> value) { return value > 1e-12 ? finite(value) : std::nullopt; }

/// Of YYYYMMDDHHMMSS.FFFFFF, with any time zone after it.
std::optional<double> seconds_of(std::string_view moment) {
  if (moment.size() < 14) return std::nullopt;
  const auto part = [&](std::size_t at, std::size_t size) {
    return static_cast<int>(std::clamp<Index>(to_integer(moment.substr(at, size)).value_or(0), 0, 9999));
  };
  const auto date = std::chrono::year(part(0, 4)) / part(4, 2) / part(6, 2);
  const auto seconds = finite(to_number(moment.substr(12, moment.find_first_of("+-", 12) - 12)));
  if (!seconds) return std::nullopt;
  const double days = date.ok() ? static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()) : 0;
  return ((days * 24 + part(8, 2)) * 60 + part(10, 2)) * 60 + *seconds;
}

Frame frame_of(const Scope& scope) {
  Frame frame;
  const Fields& top = scope.top;
  if (const auto p = scope.group(Tag::plane_position).numbers(Tag::position, 3); !p.empty()) {
    if (std::ranges::all_of(p, [](double value) { return finite(value).has_value(); }))
      frame.position_mm = {p[0], p[1], p[2]};
  }
  if (const auto d = scope.group(Tag::plane_orientation).numbers(Tag::orientation, 6); !d.empty()) {
    const Vector3 row{d[0], d[1], d[2]};
    const Vector3 column{d[3], d[4], d[5]};
    if (length(cross(row, column)) > 0.5 && length(row) + length(column) < 4)
      frame.directions = {{(1 / length(row)) * row, (1 / length(column)) * column}};
  }
  const Fields rescale = scope.group(Tag::value_transformation);
  frame.slope = rescale.number(Tag::slope).value_or(top.number(Tag::dose_scale).value_or(1));
  if (frame.slope == 0) frame.slope = 1;
  frame.intercept = rescale.number(Tag::intercept).value_or(0);

  const Fields content = scope.group(Tag::frame_content);
  while (const auto index = content.binary<std::uint32_t>(Tag::dimension_indices, frame.order.size()))
    frame.order.push_back(*index);
  for (const Tag tag : {Tag::acquisition_number, Tag::temporal_position, Tag::trigger_time})
    frame.order.push_back(top.number(tag).value_or(0));
  frame.time_s = seconds_of(content.text(Tag::frame_acquired));
  frame.step_mm = finite(scope.group(Tag::intravascular_frame).binary<double>(Tag::longitudinal_distance));

  const Fields oct = scope.group(Tag::oct_frame);
  frame.padded_lines = oct.binary<Short>(Tag::padded_a_lines).value_or(0);
  frame.seam = oct.binary<Short>(Tag::seam_line).value_or(0);
  if (top.text(Tag::z_offset_applied) != "YES")
    frame.depth_offset = oct.binary<std::int16_t>(Tag::z_offset).value_or(0);
  return frame;
}

/// What the file lists in one attribute for all its frames.
void add_vectors(const Fields& top, std::vector<Frame>& frames) {
  const std::vector<double> intervals_ms = top.numbers(Tag::frame_time_vector, frames.size());
  for (std::size_t i = 0; i < intervals_ms.size(); ++i)
    frames[i].time_s = i == 0 ? 0 : *frames[i - 1].time_s + finite(intervals_ms[i]).value_or(0) / 1000;
  const std::vector<double> offsets_mm = top.numbers(Tag::dose_offsets, frames.size());
  for (std::size_t i = 0; i < offsets_mm.size(); ++i) {
    Frame& frame = frames[i];
    if (!frame.position_mm || !frame.directions) return;
    const double offset = finite(offsets_mm[i] - offsets_mm[0]).value_or(0);
    frame.position_mm = *frame.position_mm + offset * cross((*frame.directions)[0], (*frame.directions)[1]);
  }
}

Drive drive_of(const Fields& top) {
  Drive drive{positive(top.number(Tag::pullback_rate)), std::nullopt, top.number(Tag::pullback_start),
              top.number(Tag::pullback_stop)};
  if (const auto rate = positive(top.number(Tag::cine_rate))) drive.period_s = 1 / *rate;
  if (const auto milliseconds = positive(top.number(Tag::frame_time))) drive.period_s = *milliseconds / 1000;
  if (const auto turns = positive(top.binary<double>(Tag::rotation_rate))) drive.period_s = 1 / *turns;
  return drive;
}

/// That of the largest calibrated region, which is the main view.
std::optional<Spacing> region_spacing(Context& context, const Path& path, const Fields& top) {
  constexpr Short kCentimetres = 3;
  std::vector<std::pair<double, Spacing>> regions;
  for (const Fields& region : top.items(Tag::ultrasound_regions)) {
    if (region.binary<Short>(Tag::region_units_x) != kCentimetres ||
        region.binary<Short>(Tag::region_units_y) != kCentimetres)
      continue;
    const auto edge = [&](Tag tag) { return static_cast<double>(region.binary<std::uint32_t>(tag).value_or(0)); };
    const auto millimetres = [&](Tag tag) { return positive(10 * std::abs(region.binary<double>(tag).value_or(0))); };
    regions.emplace_back(
        (edge(Tag::region_right) - edge(Tag::region_left)) * (edge(Tag::region_bottom) - edge(Tag::region_top)),
        Spacing{millimetres(Tag::region_delta_x), millimetres(Tag::region_delta_y)});
  }
  if (regions.empty()) return std::nullopt;
  const Spacing main = std::ranges::max(regions, {}, [](const auto& region) { return region.first; }).second;
  const auto differs = [&](const auto& region) {
    return std::abs(region.second.x.value_or(0) - main.x.value_or(0)) > 0.01 * main.x.value_or(0);
  };
  if (std::ranges::any_of(regions, differs)) {
    context.warn({"several_scales", "",
                  say("{}: its regions have different scales; that of the largest was used ({})", path.string(),
                      to_string(main))});
  }
  return main;
}

PolarScan polar_scan(const Fields& top) {
  PolarScan scan{.sample_spacing_mm = positive(top.binary<double>(Tag::a_line_spacing)).value_or(0),
                 .first_line_degrees = finite(top.binary<double>(Tag::first_a_line)).value_or(0),
                 .clockwise = top.text(Tag::rotation) != "CC"};
  if (top.text(Tag::refractive_index_applied) != "YES") {
    scan.sample_spacing_mm /= positive(top.binary<double>(Tag::refractive_index)).value_or(1);
  }
  return scan;
}

Header header_of(Context& context, const Path& path, const Scope& scope, const Encoding& encoding) {
  const Fields& top = scope.top;
  const Fields measures = scope.group(Tag::pixel_measures);
  const auto between = measures.numbers(Tag::pixel_spacing, 2);  // Rows first.
  const Spacing stated = between.empty() ? Spacing{} : Spacing{positive(between[1]), positive(between[0])};
  const std::vector<Short>& table = encoding.modality_table;
  Header header{.source = path,
                .format = "DICOM",
                .scalar = !encoding.palette.empty() ? Scalar::u8
                          : table.empty()           ? encoding.stored
                                                    : Scalar::u16,
                .shape = {top.binary<Short>(Tag::rows).value_or(0), top.binary<Short>(Tag::columns).value_or(0)},
                .channels = encoding.palette.empty() ? encoding.samples : 3,
                .geometry = {region_spacing(context, path, top).value_or(stated)},
                .white_is_zero = encoding.photometric == "MONOCHROME1",
                .linear_intensity = top.text(Tag::intensity_relation) == "LIN",
                .burned_in_text = top.text(Tag::burned_in) == "YES"};
  if (top.number(Tag::frames) > 1)
    header.geometry.spacing_mm.z = positive(measures.number(Tag::spacing_between_slices));
  if (const auto padding = top.binary<Short>(Tag::padding)) {
    header.padding = !table.empty()       ? table[*padding % table.size()]
                     : encoding.is_signed ? static_cast<std::int16_t>(*padding)
                                          : *padding;
  }
  if (header.channels == 1 && encoding.stored < Scalar::f32)
    header.ceiling =
        table.empty() ? std::exp2(encoding.bits_stored - (encoding.is_signed ? 1 : 0)) - 1 : std::ranges::max(table);
  const std::string_view uid = top.text(Tag::sop_class);
  if (uid == kPolarOctClass || (is_within(uid, kCaptureClass) && !top.bytes(Tag::a_line_spacing).empty()))
    header.polar = polar_scan(top);
  return header;
}

/// What a file is, if it is not an image. One that should have pixels and has none was cut short.
std::string kind_of(const File& file, const Path& path) {
  const Fields& top = file.top;
  const std::string_view uid =
      top.text(Tag::sop_class).empty() ? file.meta.text(Tag::media_class) : top.text(Tag::sop_class);
  if (top.text(Tag::modality) == "SEG") return "Segmentation";
  if (top.binary<Short>(Tag::rows) && file.pixels) return "";
  if (const auto name = name_of_other_object(uid)) return std::string(*name);
  if (uid.starts_with(kStorageClasses) || top.text(Tag::series).empty() || top.binary<Short>(Tag::rows))
    refuse_truncated(path);
  return std::string(uid.empty() ? "of no class" : uid);
}

}  // namespace

Instance read_instance(Context& context, const Path& path, const ReadOptions& options) {
  const File file = parse_file(path);
  const Fields& top = file.top;
  // Before the braces: GCC 12 destroys a nested aggregate twice if a later initialiser throws.
  const std::string kind = kind_of(file, path);
  Instance instance{.header = {.source = path},
                    .kind = kind,
                    .uid = std::string(top.text(Tag::sop_instance)),
                    .series_uid = std::string(top.text(Tag::series)),
                    .series_number = std::string(top.text(Tag::series_number)),
                    .modality = std::string(top.text(Tag::modality)),
                    .echo = std::string(top.text(Tag::echo_number)),
                    .number = top.number(Tag::instance_number).value_or(0),
                    .image_type = std::string(top.text(Tag::image_type)),
                    .acquisition = top.number(Tag::acquisition_number),
                    .thickness_mm = top.number(Tag::slice_thickness),
                    .concatenation = std::string(top.text(Tag::concatenation)),
                    .is_localizer = top.text(Tag::image_type).find("LOCALIZER") != std::string_view::npos,
                    .drive = drive_of(top),
                    .inflated = file.inflated};
  if (const auto part = top.binary<Short>(Tag::in_concatenation)) instance.number = *part;
  if (!instance.kind.empty()) return instance;
  try {
    instance.encoding = encoding_of(file, path, options);
  } catch (const InvalidInput& error) {
    instance.unsupported = error.message();
    return instance;
  }

  // No frame is smaller than a byte, which bounds their number before any is described.
  const double count = top.number(Tag::frames).value_or(1);
  const std::size_t size = file.inflated ? file.inflated->size() : InputFile(path).size();
  if (count < 1 || count > static_cast<double>(std::min<std::size_t>(size, 1 << 24))) refuse_truncated(path);
  std::vector<Fields> own = top.items(Tag::frame_groups);
  own.resize(static_cast<std::size_t>(count));
  const Fields shared = top.first(Tag::shared_groups);
  for (const Fields& groups : own) instance.frames.push_back(frame_of({top, shared, groups}));
  add_vectors(top, instance.frames);
  instance.header = header_of(context, path, {top, shared, own[0]}, instance.encoding);
  locate_frames(*file.pixels, instance);
  return instance;
}

}  // namespace biokern::io::dicom
