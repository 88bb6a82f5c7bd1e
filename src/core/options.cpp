#include "biokern/core/options.hpp"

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

Message named(const Option& option) { return {option.name, keyword_of(option.name)}; }

void check_bounds(const Option& option, double value) {
  const auto& [low, high, excludes_low] = option.bounds;
  if (std::isfinite(value) && (excludes_low ? value > low : value >= low) && value <= high) return;
  const std::string wanted = value > high         ? fmt::format("at most {}", high)
                             : std::isfinite(low) ? fmt::format("{} {}", excludes_low ? "above" : "at least", low)
                                                  : "finite";
  refuse("{} is {} but must be {}", named(option), value, wanted);
}

/// Values that were not read from text get the checks that their notation would have made.
void check_geometry(const Option& option, const Value& value) {
  const auto check_range = [&](Range range) {
    if (range.begin < 0 || range.size() < 1)
      refuse("{} has the range {}; it must start at 0 or later, and not be empty", named(option), to_string(range));
  };
  const auto check_point = [&](const auto& point) {
    if (!(std::abs(point.x) <= 1e15 && std::abs(point.y) <= 1e15))
      refuse("{} has the point x={},y={}, which lies in no image", named(option), point.x, point.y);
  };
  if (const auto* range = std::get_if<Range>(&value)) check_range(*range);
  if (const auto* box = std::get_if<Box>(&value))
    std::ranges::for_each(std::array{box->x, box->y, box->z}, check_range);
  if (const auto* point = std::get_if<Point>(&value)) check_point(*point);
  if (const auto* pin = std::get_if<SlicePoint>(&value)) check_point(*pin);
  if (const auto* line = std::get_if<Line>(&value)) std::ranges::for_each(*line, check_point);
  if (const auto* shape = std::get_if<Shape>(&value); shape && std::min({shape->x, shape->y, shape->z}) < 1)
    refuse("{} is {}, which is empty", named(option), to_string(*shape));
  if (const auto* spacing = std::get_if<Spacing>(&value)) {
    for (const std::optional<double> mm : {spacing->x, spacing->y, spacing->z}) {
      if (mm && !(*mm > 0 && std::isfinite(*mm))) refuse("{} holds {}; give millimetres above 0", named(option), *mm);
    }
  }
}

void check(const Option& option, const Value& value) {
  check_geometry(option, value);
  if (const auto* integer = std::get_if<std::int64_t>(&value)) check_bounds(option, static_cast<double>(*integer));
  if (const auto* number = std::get_if<double>(&value)) check_bounds(option, *number);
  if (const auto* items = std::get_if<Value::List>(&value)) {
    for (const Value& item : *items) check(option, item);
  }
  const auto* text = std::get_if<std::string>(&value);
  if (text && !option.choices.empty() && std::ranges::count(option.choices, *text) == 0) {
    refuse("{} is '{}' but must be one of {}", named(option), *text, fmt::join(option.choices, ", "));
  }
}

template <class T>
Value to_value(T number) {
  if constexpr (std::is_integral_v<T>) return std::int64_t{number};
  // Through the shortest decimal text, so that 0.4f is stored as 0.4 and not as 0.4000000059604645.
  if constexpr (std::is_same_v<T, float>) return to_number(fmt::to_string(number)).value_or(number);
  return static_cast<double>(number);
}

template <class T>
T from_value(const Value& value) {
  if constexpr (std::is_floating_point_v<T>) {
    if (const auto* number = std::get_if<double>(&value)) return static_cast<T>(*number);
  }
  return static_cast<T>(std::get<std::int64_t>(value));
}

template <class T>
Option number_option(std::string&& name, std::string&& help, Bounds bounds) {
  bounds.low = std::max(bounds.low, static_cast<double>(std::numeric_limits<T>::lowest()));
  bounds.high = std::min(bounds.high, static_cast<double>(std::numeric_limits<T>::max()));
  return {.name = std::move(name),
          .help = std::move(help),
          .kind = std::is_integral_v<T> ? Kind::integer : Kind::number,
          .bounds = bounds};
}

template <class T>
constexpr Kind kKind = Kind::text;
template <>
constexpr Kind kKind<bool> = Kind::flag;
template <>
constexpr Kind kKind<std::filesystem::path> = Kind::path;
template <>
constexpr Kind kKind<Range> = Kind::range;
template <>
constexpr Kind kKind<Box> = Kind::box;
template <>
constexpr Kind kKind<Point> = Kind::point;
template <>
constexpr Kind kKind<Spacing> = Kind::spacing;
template <>
constexpr Kind kKind<Line> = Kind::line;
template <>
constexpr Kind kKind<SlicePoint> = Kind::pin;
template <>
constexpr Kind kKind<Extent> = Kind::extent;
template <>
constexpr Kind kKind<Shape> = Kind::shape;

/// How a field of type `T` is read and written. An empty text, path or spacing counts as no value.
template <class T>
struct Access {
  static constexpr Kind kind = kKind<T>;
  static constexpr bool is_list = false;
  static constexpr bool may_be_empty = kind == Kind::text || kind == Kind::path || kind == Kind::spacing;
  using Held = std::conditional_t<kind == Kind::path, std::string, T>;

  static Value read(const T& field) { return may_be_empty && field == T{} ? Value{} : Value(Held(field)); }
  static T from(const Value& value) {
    return may_be_empty && std::holds_alternative<std::monostate>(value) ? T{} : T(std::get<Held>(value));
  }
};

template <class T>
struct Access<std::optional<T>> : Access<T> {
  static Value read(const std::optional<T>& field) { return field ? Access<T>::read(*field) : Value{}; }
  static std::optional<T> from(const Value& value) {
    return std::holds_alternative<std::monostate>(value) ? std::nullopt : std::optional(Access<T>::from(value));
  }
};

/// A vector that is a list of values, and not itself one as a line is.
template <class T>
struct ListAccess {
  static constexpr Kind kind = kKind<T>;
  static constexpr bool is_list = true;

  static Value read(const std::vector<T>& field) {
    Value::List items;
    for (const T& item : field) items.emplace_back(typename Access<T>::Held(item));
    return items;
  }
  static std::vector<T> from(const Value& value) {
    std::vector<T> field;
    for (const Value& item : std::get<Value::List>(value)) field.push_back(Access<T>::from(item));
    return field;
  }
};

template <class T>
Access<T> access_of(const T& field);
template <class T>
ListAccess<T> access_of(const std::vector<T>& field);

bool parse_flag(const Option& option, std::string_view text) {
  const std::string word = lower_case(trim(text));
  if (word == "true" || word == "yes" || word == "1") return true;
  if (word == "false" || word == "no" || word == "0") return false;
  refuse("{} is '{}' but must be true or false", named(option), text);
}

Value parse_one(const Option& option, std::string_view text) {
  if (option.kind == Kind::flag) return parse_flag(option, text);
  if (option.kind == Kind::integer) {
    if (const auto integer = to_integer(text)) return *integer;
    refuse("{} is '{}' but must be a whole number", named(option), text);
  }
  if (option.kind == Kind::number) {
    if (const auto number = to_number(text)) return *number;
    refuse("{} is '{}' but must be a number, with a point for decimals", named(option), text);
  }
  try {
    return parse_notation(option.kind, text);
  } catch (const InvalidInput& error) {
    refuse("{}: {}", named(option), error.message());
  }
}

}  // namespace

void Option::set(const Value& value) const {
  check(*this, value);
  try {
    write(value);
  } catch (const std::bad_variant_access&) {
    refuse("{} was given a value of the wrong type", named(*this));
  } catch (const InvalidInput& error) {
    refuse("{}: {}", named(*this), error.message());
  }
  is_given = true;
}

void Option::parse(std::string_view text) const {
  if (!is_list) return set(parse_one(*this, text));
  Value value = read();
  auto& items = std::get<Value::List>(value);
  // Ranges may share a text, and there a number stands for itself alone: 7,20:25.
  for (const std::string_view part : kind == Kind::range ? split(text, ',') : std::vector{text}) {
    const auto single = kind == Kind::range ? to_integer(part) : std::nullopt;
    items.push_back(single ? Range{*single, *single + 1} : parse_one(*this, part));
  }
  set(value);
}

std::string Option::format() const { return to_notation(read()); }

OptionList operator+(OptionList first, OptionList second) {
  first.insert(first.end(), std::make_move_iterator(second.begin()), std::make_move_iterator(second.end()));
  return first;
}

const Option* find_option(const OptionList& options, std::string_view name) {
  const auto found = std::ranges::find(options, name, &Option::name);
  return found == options.end() ? nullptr : &*found;
}

std::string keyword_of(std::string name) {
  std::ranges::replace(name, '-', '_');
  return name;
}

void validate(const OptionList& options) {
  for (const Option& option : options) {
    if (option.kind == Kind::integer || option.kind == Kind::number) check(option, option.read());
  }
}

template <class Field>
// NOLINTNEXTLINE(performance-unnecessary-value-param): both are moved.
Option option(std::string name, Field& field, std::string help) {
  using FieldAccess = decltype(access_of(field));
  return {.name = std::move(name),
          .help = std::move(help),
          .kind = FieldAccess::kind,
          .is_list = FieldAccess::is_list,
          .read = [&field] { return FieldAccess::read(field); },
          .write = [&field](const Value& value) { field = FieldAccess::from(value); }};
}

template Option option(std::string, bool&, std::string);
template Option option(std::string, std::string&, std::string);
template Option option(std::string, std::filesystem::path&, std::string);
template Option option(std::string, Spacing&, std::string);
template Option option(std::string, Extent&, std::string);
template Option option(std::string, std::optional<Range>&, std::string);
template Option option(std::string, std::optional<Box>&, std::string);
template Option option(std::string, std::optional<Point>&, std::string);
template Option option(std::string, std::optional<Extent>&, std::string);
template Option option(std::string, std::optional<Shape>&, std::string);
template Option option(std::string, std::vector<std::string>&, std::string);
template Option option(std::string, std::vector<std::filesystem::path>&, std::string);
template Option option(std::string, std::vector<Range>&, std::string);
template Option option(std::string, std::vector<Box>&, std::string);
template Option option(std::string, std::vector<Line>&, std::string);
template Option option(std::string, std::vector<SlicePoint>&, std::string);

template <class T>
Option option(std::string name, T& field, std::string help, Bounds bounds) {
  Option result = number_option<T>(std::move(name), std::move(help), bounds);
  result.read = [&field] { return to_value(field); };
  result.write = [&field](const Value& value) { field = from_value<T>(value); };
  return result;
}

template <class T>
Option option(std::string name, std::optional<T>& field, std::string help, Bounds bounds) {
  Option result = number_option<T>(std::move(name), std::move(help), bounds);
  result.read = [&field] { return field ? to_value(*field) : Value{}; };
  result.write = [&field](const Value& value) {
    field = std::holds_alternative<std::monostate>(value) ? std::nullopt : std::optional(from_value<T>(value));
  };
  return result;
}

template Option option(std::string, int&, std::string, Bounds);
template Option option(std::string, std::int64_t&, std::string, Bounds);
template Option option(std::string, float&, std::string, Bounds);
template Option option(std::string, double&, std::string, Bounds);
template Option option(std::string, std::optional<int>&, std::string, Bounds);
template Option option(std::string, std::optional<std::int64_t>&, std::string, Bounds);
template Option option(std::string, std::optional<float>&, std::string, Bounds);
template Option option(std::string, std::optional<double>&, std::string, Bounds);

Option text_option(std::string name, std::string help, std::function<void(std::string_view)> parse,
                   std::function<std::string()> format) {
  return {.name = std::move(name),
          .help = std::move(help),
          .read =
              [format = std::move(format)] {
                std::string text = format();
                return text.empty() ? Value{} : Value(std::move(text));
              },
          .write =
              [parse = std::move(parse)](const Value& value) {
                if (!std::holds_alternative<std::monostate>(value)) parse(std::get<std::string>(value));
              }};
}

Option method_option(Method& field) {
  return choice("method", field, {"default", "paper"}, "Our best variant, or the published method");
}

}  // namespace biokern
