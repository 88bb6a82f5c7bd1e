// Ordering a series' frames, and finding its grid from their positions.
#include "io/dicom/stack.hpp"
#include "io/formats.hpp"
#include "io/vector3.hpp"

namespace biokern::io::dicom {
namespace {

/// Positions closer than this are one.
constexpr double kSamePlaceMm = 1e-3;

std::string name_of(const Slice& slice) {
  const std::string file = slice.instance->header.source.filename();
  return slice.instance->frames.size() == 1
             ? file
             : fmt::format("frame {} of {}", slice.frame - slice.instance->frames.data(), file);
}

/// What sets `slice` apart from `first`; empty if they can be stacked.
std::string difference(const Slice& slice, const Slice& first) {
  const Header& a = slice.instance->header;
  const Header& b = first.instance->header;
  if (full_shape(a) != full_shape(b) || a.scalar != b.scalar) {
    return fmt::format("size or type ({} {} against {} {})", shape_text(full_shape(a)), to_string(a.scalar),
                       shape_text(full_shape(b)), to_string(b.scalar));
  }
  const auto differs = [](std::optional<double> p, std::optional<double> q) {
    return std::abs(p.value_or(0) - q.value_or(0)) > 1e-3 * q.value_or(0);
  };
  if (differs(a.geometry.spacing_mm.x, b.geometry.spacing_mm.x) ||
      differs(a.geometry.spacing_mm.y, b.geometry.spacing_mm.y)) {
    return "pixel spacing";
  }
  const auto p = slice.frame->directions.value_or(std::array<Vector3, 2>{});
  const auto q = first.frame->directions.value_or(std::array<Vector3, 2>{});
  if (length(p[0] - q[0]) + length(p[1] - q[1]) > 2e-3) return "orientation";
  return slice.frame->position_mm.has_value() == first.frame->position_mm.has_value() ? ""
                                                                                      : "whether it has a position";
}

/// Splits slices that are sorted by depth into the volumes that share each position.
void separate_volumes(const Path& source, Stack& stack) {
  std::vector<Slice> sorted = stack.slices;
  const auto together = [&](Index a, Index b) { return sorted[b].offset[2] - sorted[a].offset[2] < kSamePlaceMm; };
  const Index count = std::ssize(sorted);
  while (stack.volumes < count && together(0, stack.volumes)) ++stack.volumes;
  for (Index i = 1; i < count; ++i) {
    const bool doubled = together(i - 1, i);
    if (doubled != (i % stack.volumes != 0) || count % stack.volumes != 0) {
      const Index twin = doubled ? i : 1;
      refuse_file(source, "{} and {} lie at the same position, but not every position is repeated; remove one of them",
                  name_of(sorted[twin - 1]), name_of(sorted[twin]));
    }
  }
  for (auto place = sorted.begin(); place != sorted.end(); place += stack.volumes)
    std::stable_sort(place, place + stack.volumes,
                     [](const Slice& a, const Slice& b) { return a.frame->order < b.frame->order; });
  for (Index i = 0; i < count; ++i)
    stack.slices[i % stack.volumes * (count / stack.volumes) + i / stack.volumes] = sorted[i];
}

/// Sets the spacing between the slices of one volume: their mean gap, or the median where the gaps are uneven.
void measure_gaps(const Path& source, Stack& stack, const ReadOptions& options) {
  const std::span slices = std::span(stack.slices).first(stack.slices.size() / stack.volumes);
  const double mean = slices.back().offset[2] / static_cast<double>(slices.size() - 1);
  // Scanners round positions to as little as 0.1 mm; a missing slice moves one by a third of a gap at the least.
  const double tolerance = std::clamp(0.11, 0.02 * mean, 0.2 * mean);
  std::vector<double> gaps;
  for (std::size_t i = 1; i < slices.size(); ++i) {
    gaps.push_back(slices[i].offset[2] - slices[i - 1].offset[2]);
    stack.uneven |= std::abs(slices[i].offset[2] - static_cast<double>(i) * mean) > tolerance;
  }
  std::vector<double> sorted = gaps;
  std::ranges::sort(sorted);
  const double usual = sorted[(sorted.size() - 1) / 2];
  stack.geometry.spacing_mm.z = stack.uneven ? usual : mean;
  if (!stack.uneven || options.resample) return;
  const auto odd = std::ranges::max_element(gaps, {}, [&](double gap) { return std::abs(gap - usual); }) - gaps.begin();
  refuse_file(
      source,
      "slices are missing or unevenly spaced: {:.4g} mm lie between slices {} and {} ({} and {}), against {:.4g} mm "
      "elsewhere; add the missing files, or --resample to interpolate",
      gaps[odd], odd, odd + 1, name_of(slices[odd]), name_of(slices[odd + 1]), usual);
}

}  // namespace

Stack arrange(const Path& source, std::vector<Instance> series, const ReadOptions& options) {
  std::ranges::stable_sort(series, {}, &Instance::number);
  Stack stack{.geometry = series.front().header.geometry};
  for (Instance& each : series) {
    const auto instance = std::make_shared<const Instance>(std::move(each));
    for (const Frame& frame : instance->frames) {
      stack.slices.push_back({instance, &frame});
      if (const std::string odd = difference(stack.slices.back(), stack.slices.front()); !odd.empty()) {
        refuse_file(source,
                    "{} differs from {} in {}, so they do not form a volume; name one file, or move the odd ones away",
                    name_of(stack.slices.back()), name_of(stack.slices.front()), odd);
      }
    }
  }
  const Frame& first = *stack.slices.front().frame;
  if (!first.position_mm || !first.directions || stack.slices.front().instance->header.polar) return stack;

  const auto [along_row, along_column] = *first.directions;
  const Vector3 across = cross(along_row, along_column);
  const Vector3 normal = (1 / length(across)) * across;
  std::ranges::stable_sort(stack.slices, {}, [&](const Slice& slice) {
    return std::round(dot(*slice.frame->position_mm, normal) / kSamePlaceMm);
  });
  const Vector3 origin = *stack.slices.front().frame->position_mm;
  stack.geometry.placement = {origin, {along_row, along_column, normal}};
  const Spacing& spacing = stack.geometry.spacing_mm;
  for (Slice& slice : stack.slices) {
    const Vector3 offset = *slice.frame->position_mm - origin;
    slice.offset = {spacing.x ? dot(offset, along_row) / *spacing.x : 0,
                    spacing.y ? dot(offset, along_column) / *spacing.y : 0, dot(offset, normal)};
    stack.sheared |= std::hypot(slice.offset[0], slice.offset[1]) > 0.25;
  }
  // Frames that all share one position are a film, not a volume.
  if (stack.slices.back().offset[2] < kSamePlaceMm) {
    stack.sheared = false;
    return stack;
  }
  separate_volumes(source, stack);
  measure_gaps(source, stack, options);
  return stack;
}

}  // namespace biokern::io::dicom
