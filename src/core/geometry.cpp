#include "biokern/core/geometry.hpp"

#include "core/fail.hpp"
#include "core/text.hpp"

namespace biokern {
namespace {

/// The texts after "x=", "y=" and "z=" in a comma-separated list.
std::array<std::optional<std::string_view>, 3> by_axis(std::string_view text, std::string_view example) {
  std::array<std::optional<std::string_view>, 3> values;
  for (const std::string_view part : split(text, ',')) {
    const auto sides = split(part, '=');
    const auto axis = sides[0].size() == 1 ? std::string_view("xyz").find(lower_case(sides[0])) : values.size();
    if (sides.size() != 2 || axis >= values.size() || values[axis]) {
      refuse("'{}' does not name each axis once, as in {}", text, example);
    }
    values[axis] = sides[1];
  }
  return values;
}

}  // namespace

std::string to_string(Shape shape) {
  return shape.z == 1 ? fmt::format("{}x{}", shape.x, shape.y) : fmt::format("{}x{}x{}", shape.x, shape.y, shape.z);
}

std::string to_string(Range range) { return fmt::format("{}:{}", range.begin, range.end); }

std::string to_string(const Box& box) {
  return fmt::format("x={},y={},z={}", to_string(box.x), to_string(box.y), to_string(box.z));
}

std::string to_string(const Spacing& spacing) {
  std::string text;
  for (const auto& [axis, value] : {std::pair{'x', spacing.x}, {'y', spacing.y}, {'z', spacing.z}}) {
    if (value) text += fmt::format("{}{}={:.9g}", text.empty() ? "" : ",", axis, *value);
  }
  return text;
}

Range parse_range(std::string_view text) {
  const auto ends = split(text, ':');
  const auto begin = to_integer(ends.front());
  const auto end = to_integer(ends.back());
  if (ends.size() != 2 || !begin || !end || *begin < 0 || *end <= *begin) {
    refuse("'{}' is not a range; write BEGIN:END with 0 <= BEGIN < END, as in 40:55, which leaves out 55", text);
  }
  return {*begin, *end};
}

Box parse_box(std::string_view text) {
  constexpr std::string_view kExample = "x=120:180,y=200:260,z=40:55";
  const auto [x, y, z] = by_axis(text, kExample);
  if (!x || !y) refuse("'{}' needs both x and y, as in {}", text, kExample);
  return {parse_range(*x), parse_range(*y), z ? parse_range(*z) : Range{0, 1}};
}

Spacing parse_spacing(std::string_view text) {
  const auto millimetres = [](std::optional<std::string_view> part) -> std::optional<double> {
    if (!part) return std::nullopt;
    const auto value = to_number(*part);
    if (!value || *value <= 0) refuse("'{}' is not a spacing; give millimetres above 0", *part);
    return value;
  };
  const auto [x, y, z] = by_axis(text, "x=0.74,y=0.74,z=1.6");
  return {millimetres(x), millimetres(y), millimetres(z)};
}

void require_inside(const Box& box, Shape shape, std::string_view name) {
  const auto fits = [](Range range, Index size) {
    return 0 <= range.begin && range.begin < range.end && range.end <= size;
  };
  if (!fits(box.x, shape.x) || !fits(box.y, shape.y) || !fits(box.z, shape.z)) {
    refuse("{} {} is empty or leaves the image; keep it within {}", name, to_string(box), to_string(Box::whole(shape)));
  }
}

}  // namespace biokern
