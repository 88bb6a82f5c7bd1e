// Splitting text and reading numbers from it, whatever the locale.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace biokern {

/// Without white space and NULs at either end.
[[nodiscard]] std::string_view trim(std::string_view text);
/// The trimmed parts between separators, empty ones too.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, char separator);
/// With ASCII letters in lower case.
[[nodiscard]] std::string lower_case(std::string_view text);

/// Empty unless all of the trimmed text is one finite number.
[[nodiscard]] std::optional<double> to_number(std::string_view text);
/// As `to_number`, for whole numbers; "2e6" is one.
[[nodiscard]] std::optional<std::int64_t> to_integer(std::string_view text);

}  // namespace biokern
