// One rule for quantiles of a sample.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

namespace biokern {

/// The value whose rank, from 0, is `share * (count - 1)` rounded down. There must be one, and no NaN.
template <class T>
[[nodiscard]] T quantile(std::vector<T> values, double share) {
  auto rank = static_cast<std::uint32_t>(share * static_cast<double>(values.size() - 1));
  auto end = values.end();
  // The leading bits of a float, in an order that rises with it. Counting those leaves only a few values to compare.
  const auto bucket = [](T value) {
    const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(value));
    return (bits >> 31 != 0 ? ~bits : bits | 1U << 31) >> 19;
  };
  if (constexpr std::size_t kWorthCounting = 512; values.size() > kWorthCounting) {
    std::array<std::uint32_t, 8192> counts{};
    for (const T value : values) ++counts[bucket(value)];
    std::uint32_t wanted = 0;
    while (rank >= counts[wanted]) rank -= counts[wanted++];
    end = values.begin();
    for (const T value : values) {
      *end = value;
      end += bucket(value) == wanted ? 1 : 0;
    }
  }
  std::nth_element(values.begin(), values.begin() + rank, end);
  return values[rank];
}

}  // namespace biokern
