#include "tumor/response.hpp"

#include <numeric>

#include "core/fail.hpp"

namespace biokern::tumor {
namespace {

constexpr double kNormalNodeMm = 10;

double sum_of(std::span<const Size> sizes, double Size::* member) {
  return std::accumulate(sizes.begin(), sizes.end(), 0.0,
                         [&](double sum, const Size& size) { return sum + size.*member; });
}

bool is_cleared(double size_mm, bool is_node) { return is_node ? size_mm < kNormalNodeMm : size_mm == 0; }

double change_percent(double before, double after) { return before > 0 ? 100 * (after - before) / before : NAN; }

double volume_of(const Lesion& lesion) {
  return lesion.measurements.volume_mm3 * (lesion.verdict.finding == Finding::absent ? 0 : 1);
}

Span bounds_of(const Lesion& lesion) {
  const Box& box = lesion.box;
  if (lesion.verdict.finding == Finding::absent || lesion.measurements.voxels == 0) return Span::of(box).widened(-0.25);
  Box tight{{box.x.end, 0}, {box.y.end, 0}, {box.z.end, 0}};
  const auto include = [](Range& range, Index i) { range = {std::min(range.begin, i), std::max(range.end, i + 1)}; };
  const Shape shape = box.shape();
  for (Index i = 0; i < shape.size(); ++i) {
    if (lesion.mask[i] == 0) continue;
    include(tight.x, box.x.begin + i % shape.x);
    include(tight.y, box.y.begin + i / shape.x % shape.y);
    include(tight.z, box.z.begin + i / (shape.x * shape.y));
  }
  return Span::of(tight);
}

void warn_of_unfit_targets(Context& context, std::span<const Size> sizes) {
  if (sizes.size() > 5)
    context.warn({"too_many_targets", "",
                  say("RECIST takes at most five target lesions, but all {} were summed", sizes.size())});
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const double least_mm = sizes[i].is_node ? 15 : 10;
    if (sizes[i].first_mm >= least_mm) continue;
    context.warn({"target_too_small", "",
                  say("lesion {} was {:.1f} mm at baseline; RECIST takes it as a target only from {} mm", i + 1,
                      sizes[i].first_mm, least_mm)});
  }
}

}  // namespace

double size_of(const Lesion& lesion, bool is_node) {
  if (lesion.verdict.finding == Finding::absent) return 0;
  // No lesion that shows is narrower than a pixel.
  return std::max(is_node ? lesion.measurements.short_axis_mm : lesion.measurements.diameter_mm,
                  lesion.mask.spacing_mm.x.value_or(0));
}

History history_of(Context& context, const Scan& scan, std::span<const Lesion> lesions, const std::vector<bool>& nodes,
                   const History* earlier) {
  History history{to_patient(scan), overview(context, scan)};
  for (std::size_t i = 0; i < lesions.size(); ++i) {
    const Lesion& lesion = lesions[i];
    const double size_mm = size_of(lesion, nodes[i]);
    const Span bounds = bounds_of(lesion);
    history.targets.push_back({nodes[i], earlier != nullptr ? earlier->targets[i].first_mm : size_mm,
                               earlier != nullptr ? earlier->targets[i].first_volume_mm3 : volume_of(lesion), size_mm,
                               bounds, lesion.box.z.size() == 1, surroundings(context, scan, bounds)});
    history.nadir_mm += size_mm;
  }
  if (earlier != nullptr) history.nadir_mm = std::min(history.nadir_mm, earlier->nadir_mm);
  return history;
}

std::string recist_category(std::span<const Size> sizes, double nadir_mm) {
  if (std::ranges::all_of(sizes, [](const Size& size) { return is_cleared(size.now_mm, size.is_node); })) return "CR";
  const bool was_complete =
      std::ranges::all_of(sizes, [](const Size& size) { return is_cleared(size.previous_mm, size.is_node); });
  const double sum_mm = sum_of(sizes, &Size::now_mm);
  if (was_complete || (10 * sum_mm >= 12 * nadir_mm && sum_mm >= nadir_mm + 5)) return "PD";
  return 10 * sum_mm <= 7 * sum_of(sizes, &Size::first_mm) ? "PR" : "SD";
}

Table response(Context& context, const History& history, std::span<const Lesion> lesions,
               const std::vector<bool>& nodes) {
  std::vector<Size> sizes;
  std::vector<std::size_t> rows;
  for (const Target& target : history.targets) {
    const std::size_t i = rows.emplace_back(rows.size());
    sizes.push_back({target.first_mm, target.size_mm, size_of(lesions[i], nodes[i]), nodes[i]});
  }
  warn_of_unfit_targets(context, sizes);
  const double sum_mm = sum_of(sizes, &Size::now_mm);
  const double first_sum_mm = sum_of(sizes, &Size::first_mm);
  const auto first_volume = [&](std::size_t i) { return history.targets[i].first_volume_mm3; };
  Table table;
  const auto repeat = [&](const char* name, const auto& value) {
    table.add(name, rows, [&](std::size_t) { return value; });
  };
  table.add("id", rows, [](std::size_t i) { return i + 1; });
  table.add("node", sizes, &Size::is_node);
  table.add("baseline_mm", sizes, &Size::first_mm);
  table.add("size_mm", sizes, &Size::now_mm);
  table.add("change_percent", sizes, [](const Size& size) { return change_percent(size.first_mm, size.now_mm); });
  table.add("baseline_volume_mm3", rows, first_volume);
  table.add("volume_mm3", rows, [&](std::size_t i) { return volume_of(lesions[i]); });
  table.add("volume_change_percent", rows,
            [&](std::size_t i) { return change_percent(first_volume(i), volume_of(lesions[i])); });
  table.add("finding", rows, [&](std::size_t i) { return to_string(lesions[i].verdict.finding); });
  repeat("baseline_sum_mm", first_sum_mm);
  repeat("nadir_sum_mm", history.nadir_mm);
  repeat("sum_mm", sum_mm);
  repeat("sum_change_percent", change_percent(first_sum_mm, sum_mm));
  repeat("category", recist_category(sizes, history.nadir_mm));
  return table;
}

}  // namespace biokern::tumor
