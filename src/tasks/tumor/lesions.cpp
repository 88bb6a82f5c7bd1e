#include "tasks/tumor/lesions.hpp"

namespace biokern::tasks {

io::Json rows_of(const Table& table) {
  io::Json rows = io::Json::array();
  for (std::size_t i = 0; i < table.rows(); ++i) {
    io::Json& row = rows.emplace_back();
    for (const Table::Column& column : table.columns) {
      std::visit([&](const auto& cells) { row[column.name] = cells[i]; }, column.values);
    }
  }
  return rows;
}

io::Json summary_of(std::span<const tumor::Lesion> lesions, const Table& table) {
  io::Json rows = rows_of(table);
  for (std::size_t i = 0; i < lesions.size(); ++i) {
    io::Json& row = rows[i];
    tumor::Options settings = lesions[i].settings;
    row["box"] = to_string(lesions[i].box);
    row["settings"] = io::to_json(describe(settings));
  }
  return rows;
}

bool has_volume(std::span<const tumor::Lesion> lesions) {
  return std::ranges::any_of(lesions, [](const tumor::Lesion& lesion) { return lesion.box.z.size() > 1; });
}

bool is_calibrated(std::span<const tumor::Lesion> lesions, const Spacing& spacing_mm) {
  return spacing_mm.x && spacing_mm.y && (spacing_mm.z || !has_volume(lesions));
}

void warn_unless_calibrated(Context& context, std::span<const tumor::Lesion> lesions, const Spacing& spacing_mm) {
  if (is_calibrated(lesions, spacing_mm)) return;
  context.warn({"unknown_spacing", "spacing",
                say("without the spacing, sizes in millimetres and the surface are left out; give --spacing")});
}

}  // namespace biokern::tasks
