// Option descriptions. Each options struct has one `describe` function; flags, validation and stored settings follow.
#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "biokern/core/geometry.hpp"

namespace biokern {

/// Which variant of a method runs.
enum class Method : std::uint8_t {
  best,   ///< Ours; spelled "default" in flags and files.
  paper,  ///< The published one.
};

/// The numbers that an option accepts.
struct Bounds {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  bool excludes_low = false;
};

[[nodiscard]] constexpr Bounds at_least(double low) { return {.low = low}; }
[[nodiscard]] constexpr Bounds above(double low) { return {.low = low, .excludes_low = true}; }
[[nodiscard]] constexpr Bounds between(double low, double high) { return {.low = low, .high = high}; }

/// One field of an options struct, bound to that field: it must not outlive the struct.
struct Option {
  /// From `range` on, these stand for Range, Box, Point, Spacing, Line, SlicePoint, Extent and Shape.
  enum class Kind : std::uint8_t {
    flag,
    integer,
    number,
    text,
    path,
    range,
    box,
    point,
    spacing,
    line,
    pin,
    extent,
    shape,
  };
  /// In option_value.hpp.
  struct Value;

  /// Lower case with hyphens, as in "region-weight".
  std::string name;
  std::string help;
  Kind kind = Kind::text;
  /// It holds any number of values.
  bool is_list = false;
  Bounds bounds;
  /// The texts allowed; empty if any is.
  std::vector<std::string> choices;
  bool is_required = false;
  /// Whether `set` or `parse` has stored a value through this description.
  mutable bool is_given = false;
  std::function<Value()> read;
  std::function<void(const Value&)> write;

  /// Checks `value` and stores it in the field. Throws InvalidInput.
  void set(const Value& value) const;
  /// Stores a value given as text, or appends it to a list. Throws InvalidInput.
  void parse(std::string_view text) const;
  /// The field's value as `parse` accepts it; empty when it has none.
  [[nodiscard]] std::string format() const;

  [[nodiscard]] Option required() && {
    is_required = true;
    return std::move(*this);
  }
};

using OptionList = std::vector<Option>;

[[nodiscard]] OptionList operator+(OptionList first, OptionList second);
/// Null if there is no option of that name.
[[nodiscard]] const Option* find_option(const OptionList& options, std::string_view name);
/// A name as Python and manifests spell it: "region_weight".
[[nodiscard]] std::string keyword_of(std::string name);

/// Throws InvalidInput if a field is outside its bounds or not finite.
void validate(const OptionList& options);

/// `Field` is bool, a string, a path or the type of a Kind; or an optional or a vector of one, as options.cpp lists.
template <class Field>
[[nodiscard]] Option option(std::string name, Field& field, std::string help);

/// A number: `T` is int, std::int64_t, float or double.
template <class T>
[[nodiscard]] Option option(std::string name, T& field, std::string help, Bounds bounds);
/// A number that is automatic or absent when empty.
template <class T>
[[nodiscard]] Option option(std::string name, std::optional<T>& field, std::string help, Bounds bounds);

/// A field with a notation of its own, such as "0/4". `parse` throws InvalidInput; `format` gives "" for no value.
[[nodiscard]] Option text_option(std::string name, std::string help, std::function<void(std::string_view)> parse,
                                 std::function<std::string()> format);

/// An enumeration whose values count from 0 in the order of `names`.
template <class Enum>
[[nodiscard]] Option choice(std::string name, Enum& field, const std::vector<std::string>& names, std::string help) {
  Option result = text_option(
      std::move(name), std::move(help),
      [&field, names](std::string_view text) {
        for (std::size_t i = 0; i < names.size(); ++i) {
          if (names[i] == text) field = static_cast<Enum>(i);
        }
      },
      [&field, names] { return names.at(static_cast<std::size_t>(field)); });
  result.choices = names;
  return result;
}

[[nodiscard]] Option method_option(Method& field);

}  // namespace biokern
