// What an option can hold. Only front ends and stored settings need this.
#pragma once

#include <variant>

#include "biokern/core/options.hpp"

namespace biokern {

/// `std::monostate` stands for a value that is automatic or absent. A list holds values of its option's kind.
struct Option::Value : std::variant<std::monostate, bool, std::int64_t, double, std::string, Range, Box, Point, Spacing,
                                    Line, SlicePoint, Extent, Shape, std::vector<Option::Value>> {
  using variant::variant;
  using List = std::vector<Value>;
};

/// Reads one value in the notation of `kind`, from `range` on. Throws InvalidInput.
[[nodiscard]] Option::Value parse_notation(Option::Kind kind, std::string_view text);
/// The reverse, for any value: "" for none, and a list's items with spaces between them.
[[nodiscard]] std::string to_notation(const Option::Value& value);
/// As settings are stored: nothing, a flag, a number, a text or a list of texts.
[[nodiscard]] Option::Value to_plain(Option::Value value);

}  // namespace biokern
