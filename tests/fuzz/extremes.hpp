// Numbers at the edges of their types, which random changes of bytes are slow to put into a well-formed text.
#pragma once

#include <array>
#include <string_view>
#include <vector>

namespace biokern::test {

inline constexpr std::array<std::string_view, 18> kExtremes{"0",
                                                            "-1",
                                                            "0.5",
                                                            "65535",
                                                            "16777216",
                                                            "2147483647",
                                                            "-2147483648",
                                                            "4294967296",
                                                            "1e14",
                                                            "1e38",
                                                            "1e-38",
                                                            "1e19",
                                                            "1e300",
                                                            "-1e300",
                                                            "1e-300",
                                                            "-1e14",
                                                            "9223372036854775807",
                                                            "-9223372036854775808"};

/// The parts of `text` that look like numbers.
inline std::vector<std::string_view> numbers_in(std::string_view text) {
  std::vector<std::string_view> numbers;
  for (std::size_t at = 0; (at = text.find_first_of("0123456789", at)) != std::string_view::npos;) {
    numbers.push_back(text.substr(at, text.find_first_not_of("0123456789.", at) - at));
    at += numbers.back().size();
  }
  return numbers;
}

}  // namespace biokern::test
