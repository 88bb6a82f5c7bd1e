#include "tasks/tumor/dicom.hpp"

#include "core/text.hpp"
#include "io/input_watch.hpp"
#include "tumor/uptake.hpp"

namespace biokern::tasks {
namespace {

std::optional<io::Outlines> opened(const Source& source, std::optional<int> label) {
  auto outlines = source.array ? std::nullopt : io::Outlines::open(source.path);
  if (outlines && label && !outlines->names.contains(*label))
    io::refuse_file(source.path, "has no segment {}, only {}", *label, outlines->listed());
  return outlines;
}

/// `values` gives segments' numbers with their labels; a later one covers an earlier.
Loaded<std::uint8_t> painted(Context& context, const io::Outlines& outlines, const LabelGrid& grid,
                             const std::vector<std::pair<Index, std::uint8_t>>& values) {
  if (outlines.is_foreign_to(grid.series)) {
    context.warn({"other_frame_of_reference", "",
                  say("{} was drawn in another frame of reference than the image's; check that it belongs to this scan",
                      outlines.source.string())});
  }
  Image<std::uint8_t> labels(grid.header.extent());
  labels.spacing_mm = grid.header.geometry.spacing_mm;
  for (const auto& [number, value] : values) outlines.paint(number, grid.header, grid.resample, labels, value);
  if (std::ranges::max(labels) == 0) io::refuse_file(outlines.source, "marks nothing within the image");
  io::Header header = io::as_array(labels, grid.header.geometry.placement);
  header.source = outlines.source;
  header.format = outlines.is_structure_set ? "DICOM structure set" : "DICOM segmentation";
  const ImageView<const std::uint8_t> pixels = labels;
  return {std::move(header), pixels, std::move(labels)};
}

}  // namespace

Loaded<float> read_with_series(const Source& source, const io::ReadOptions& options, Series& series,
                               const std::function<Loaded<float>()>& read) {
  std::vector<io::Path> files;
  Loaded<float> loaded = [&] {
    const io::InputWatch watch([&](const io::Path& path) { files.push_back(path); });
    return read();
  }();
  const bool is_dicom = !source.array && loaded.header.format.starts_with("DICOM");
  series = is_dicom ? io::series_of(source.path, std::move(files), options) : Series();
  return loaded;
}

std::optional<Loaded<std::uint8_t>> outlined_truth(Context& context, const Source& source, const LabelGrid& grid,
                                                   std::optional<int> label) {
  const auto outlines = opened(source, label);
  if (!outlines) return {};
  // A structure set also outlines organs, and the whole body.
  if (outlines->is_structure_set && outlines->names.size() > 1 && !label)
    io::refuse_file(source.path, "holds several structures; choose with --truth-label from {}", outlines->listed());
  std::vector<std::pair<Index, std::uint8_t>> values;
  for (const auto& [number, name] : outlines->names) {
    if (!label || number == *label) values.emplace_back(number, std::clamp<Index>(number, 1, 255));
  }
  return painted(context, *outlines, grid, values);
}

std::optional<Loaded<std::uint8_t>> outlined_seeds(Context& context, const Source& source, const LabelGrid& grid,
                                                   std::optional<int> label) {
  const auto outlines = opened(source, label);
  if (!outlines) return {};
  std::vector<std::pair<Index, std::uint8_t>> values;
  int objects = 0;
  for (const auto& [number, name] : outlines->names) {
    if (number != label && lower_case(name).find("background") != std::string::npos) {
      values.emplace_back(number, 2);
    } else if (!label || number == *label) {
      values.emplace_back(number, 1);
      ++objects;
    }
  }
  if (objects > 1)
    io::refuse_file(source.path, "holds several segments; choose the object with --seeds-label from {}",
                    outlines->listed());
  return painted(context, *outlines, grid, values);
}

void add_uptake(Context& context, Table& table, std::span<const tumor::Lesion> lesions, const tumor::Scan& scan,
                std::span<const Series> series) {
  for (std::size_t i = 0; i < series.size(); ++i) {
    const auto dose = io::dose_of(series[i]);
    if (!dose) continue;
    if (!dose->factor) context.warn({"no_suv", "", say("the PET gives no SUV, since {}", dose->obstacle)});
    std::vector<tumor::Uptake> rows;
    for (const tumor::Lesion& lesion : lesions)
      rows.push_back(uptake_of(lesion, scan, i == 0 ? scan : scan.channels[i - 1]));
    const double factor = dose->factor.value_or(NAN);
    table.add("suv_max", rows, [&](const tumor::Uptake& row) { return factor * row.max; });
    table.add("suv_peak", rows, [&](const tumor::Uptake& row) { return factor * row.peak; });
    table.add("suv_mean", rows, [&](const tumor::Uptake& row) { return factor * row.mean; });
    return;
  }
}

}  // namespace biokern::tasks
