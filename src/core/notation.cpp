// How flags, sheets and stored settings write the values that are neither numbers nor texts.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "biokern/core/option_value.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace biokern {
namespace {

using Kind = Option::Kind;
using Value = Option::Value;
using Coordinates = std::array<std::optional<double>, 3>;

/// The numbers after "x=", "y=" and `third`. Empty unless there are the first two, and nothing else but the third.
std::optional<Coordinates> coordinates(std::string_view text, std::string_view third) {
  const std::array<std::string_view, 3> names{"x", "y", third};
  Coordinates values;
  for (const std::string_view field : split(text, ',')) {
    const auto sides = split(field, '=');
    const auto axis = std::ranges::find(names, sides[0]) - names.begin();
    if (sides.size() != 2 || axis == 3 || values[axis]) return {};
    values[axis] = to_number(sides[1]);
    if (!values[axis] || std::abs(*values[axis]) > 1e15) return {};
  }
  if (!values[0] || !values[1] || (values[2] && *values[2] != std::floor(*values[2]))) return {};
  return values;
}

Point parse_point(std::string_view text) {
  const auto values = coordinates(text, "z");
  if (!values || (*values)[2]) refuse("'{}' is not a point; write it as x=373,y=373", text);
  return {*(*values)[0], *(*values)[1]};
}

SlicePoint parse_pin(std::string_view text) {
  const auto values = coordinates(text, "frame");
  if (!values || !(*values)[2]) refuse("'{}' is not a point on a frame; write it as frame=12,x=410,y=295", text);
  return {*(*values)[0], *(*values)[1], static_cast<Index>(*(*values)[2])};
}

/// A point without z lies on the slice of the one before, or on slice 0.
Line parse_line(std::string_view text) {
  Line line;
  for (const std::string_view point : split(text, '/')) {
    const auto values = coordinates(point, "z");
    if (!values) refuse("'{}' is not a line; write its points as in x=120,y=210,z=47/x=150,y=230", text);
    const auto [x, y, z] = *values;
    line.push_back({*x, *y, z ? static_cast<Index>(*z) : line.empty() ? 0 : line.back().z});
  }
  return line;
}

Extent parse_extent(std::string_view text) {
  std::string plain = lower_case(trim(text));
  const bool in_mm = plain.ends_with("mm");
  if (in_mm) plain.resize(plain.size() - 2);
  const auto parts = split(plain, 'x');
  const auto axial = to_number(parts.front());
  const auto lateral = to_number(parts.back());
  if (parts.size() != 2 || !axial || !lateral) {
    refuse("'{}' is not a size; give samples x lines, as in 61x11, or millimetres, as in 1.2x0.9mm", text);
  }
  return {*axial, *lateral, in_mm};
}

Shape parse_shape(std::string_view text) {
  std::vector<Index> sizes;
  for (const std::string_view part : split(text, 'x')) sizes.push_back(to_integer(part).value_or(0));
  if (sizes.size() < 2 || sizes.size() > 3 || std::ranges::min(sizes) < 1) {
    refuse("'{}' is not a shape; write columns, rows and any slices, as in 512x512 or 256x256x119", text);
  }
  return {sizes[0], sizes[1], sizes.size() == 3 ? sizes[2] : 1};
}

struct Writer {
  std::string operator()(std::monostate /*none*/) const { return {}; }
  std::string operator()(Point point) const { return fmt::format("x={:.7g},y={:.7g}", point.x, point.y); }
  std::string operator()(SlicePoint pin) const { return fmt::format("frame={},x={},y={}", pin.z, pin.x, pin.y); }
  /// Every digit, since the last one can change a result.
  std::string operator()(const Spacing& mm) const {
    std::string text;
    for (const auto& [axis, value] : {std::pair{'x', mm.x}, {'y', mm.y}, {'z', mm.z}}) {
      if (value) text += fmt::format("{}{}={}", text.empty() ? "" : ",", axis, *value);
    }
    return text;
  }
  std::string operator()(Extent extent) const {
    return fmt::format("{}x{}{}", extent.axial, extent.lateral, extent.in_mm ? "mm" : "");
  }
  std::string operator()(const Line& line) const {
    std::string text;
    for (const auto& [x, y, z] : line) text += fmt::format("{}x={},y={},z={}", text.empty() ? "" : "/", x, y, z);
    return text;
  }
  std::string operator()(const Value::List& items) const {
    std::string text;
    for (const Value& item : items) text += (text.empty() ? "" : " ") + to_notation(item);
    return text;
  }
  template <class T>
  std::string operator()(const T& value) const {
    if constexpr (fmt::is_formattable<T>::value) {
      return fmt::to_string(value);
    } else {
      return to_string(value);
    }
  }
};

}  // namespace

Value parse_notation(Kind kind, std::string_view text) {
  switch (kind) {
    case Kind::range:
      return parse_range(text);
    case Kind::box:
      return parse_box(text);
    case Kind::point:
      return parse_point(text);
    case Kind::spacing:
      return parse_spacing(text);
    case Kind::line:
      return parse_line(text);
    case Kind::pin:
      return parse_pin(text);
    case Kind::extent:
      return parse_extent(text);
    case Kind::shape:
      return parse_shape(text);
    default:
      return std::string(text);
  }
}

std::string to_notation(const Value& value) { return std::visit(Writer{}, static_cast<const Value::variant&>(value)); }

Value to_plain(Value value) {
  if (auto* items = std::get_if<Value::List>(&value)) {
    for (Value& item : *items) item = to_notation(item);
    return value;
  }
  const bool is_plain = value.index() <= Value(std::string()).index();
  return is_plain ? std::move(value) : Value(to_notation(value));
}

}  // namespace biokern
