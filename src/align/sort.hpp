// Sorting millions of pairs by size, in less time than aligning them takes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <vector>

namespace biokern::align {

/// A stable radix sort by the 32-bit `key(item)`, largest first. Digits that all keys share cost nothing.
template <class T, class Key>
void sort_descending(std::vector<T>& items, Key key) {
  if (items.size() < 256) {
    std::ranges::stable_sort(items, std::greater(), key);
    return;
  }
  constexpr int kBits = 11;
  const std::uint32_t first = key(items.front());
  std::uint32_t varying = 0;
  for (const T& item : items) varying |= first ^ key(item);
  std::vector<T> sorted;
  for (int shift = 0; shift < 32; shift += kBits) {
    constexpr std::uint32_t kMask = (1U << kBits) - 1;
    if ((varying >> shift & kMask) == 0) continue;
    const auto digit = [&](const T& item) { return ~static_cast<std::uint32_t>(key(item)) >> shift & kMask; };
    std::array<std::uint32_t, kMask + 1> places{};
    for (const T& item : items) ++places[digit(item)];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
    sorted.resize(items.size());
    for (const T& item : items) sorted[places[digit(item)]++] = item;
    items.swap(sorted);
  }
}

}  // namespace biokern::align
