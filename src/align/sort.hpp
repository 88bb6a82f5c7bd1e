// Sorting millions of pairs by size, in less time than aligning them takes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "align/pooled.hpp"
#include "core/parallel.hpp"

namespace biokern::align {

/// A radix sort by the 32-bit `key(item)`, largest first. Digits that all keys share cost nothing.
template <class T, class Key>
void sort_descending(Context& context, Pooled<T>& items, Key key) {
  if (items.size() < 256) {
    std::ranges::sort(items, std::greater(), key);
    return;
  }
  const std::size_t parts = std::clamp<std::size_t>(items.size() >> 14, 1, context.threads());
  const auto for_parts = [&](auto body) {
    parallel_tasks(context, static_cast<Index>(parts), [&](Index part, int /*worker*/) {
      const std::size_t begin = items.size() * part / parts;
      body(part, items.subspan(begin, items.size() * (part + 1) / parts - begin));
    });
  };
  std::vector<std::uint32_t> varying(parts);
  for_parts([&, first = static_cast<std::uint32_t>(key(items.front()))](Index part, std::span<const T> some) {
    std::uint32_t bits = 0;
    for (const T& item : some) bits |= first ^ key(item);
    varying[part] = bits;
  });

  constexpr int kBits = 11;
  constexpr std::uint32_t kMask = (1U << kBits) - 1;
  for (int shift = 0; shift < 32; shift += kBits) {
    if (std::ranges::all_of(varying, [&](std::uint32_t bits) { return (bits >> shift & kMask) == 0; })) continue;
    const auto digit = [key, shift](const T& item) { return ~static_cast<std::uint32_t>(key(item)) >> shift & kMask; };
    std::vector<std::array<std::uint32_t, kMask + 1>> places(parts);
    for_parts([&](Index part, std::span<const T> some) {
      for (const T& item : some) ++places[part][digit(item)];
    });
    std::uint32_t total = 0;
    for (std::uint32_t value = 0; value <= kMask; ++value) {
      for (auto& counts : places) total += std::exchange(counts[value], total);
    }
    const Pooled<T> sorted(context, items.size());
    for_parts([&](Index part, std::span<const T> some) {
      for (const T& item : some) sorted[places[part][digit(item)]++] = item;
    });
    items = sorted;
  }
}

}  // namespace biokern::align
