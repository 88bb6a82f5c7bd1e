#include "io/palette.hpp"

#include <cstring>

namespace biokern::io {
namespace {

int distance(Rgb a, Rgb b) { return std::max({std::abs(a.r - b.r), std::abs(a.g - b.g), std::abs(a.b - b.b)}); }

bool is_display_table(std::span<const Rgb> palette) {
  if (palette.size() < 256) return false;
  // The ends may mark values that are out of range, and some tables have bands of one colour.
  int jumps = 0;
  int changes = 0;
  for (std::size_t i = 2; i + 1 < palette.size(); ++i) {
    jumps += distance(palette[i - 1], palette[i]) > 24 ? 1 : 0;
    changes += distance(palette[i - 1], palette[i]) > 0 ? 1 : 0;
  }
  // Greys are intensities as they are. A sorted list of a picture's own colours leaves the table's end black.
  const bool is_grey =
      std::ranges::all_of(palette, [](Rgb colour) { return colour.r == colour.g && colour.g == colour.b; });
  const bool ends_early = palette[palette.size() - 8] == Rgb{} && distance(palette[0], Rgb{}) < 128;
  return jumps <= 20 && changes >= 4 && !is_grey && !ends_early;
}

}  // namespace

std::vector<Rgb> eight_bit_palette(std::span<const std::uint16_t> red, std::span<const std::uint16_t> green,
                                   std::span<const std::uint16_t> blue) {
  const int shift = std::max({std::ranges::max(red), std::ranges::max(green), std::ranges::max(blue)}) > 255 ? 8 : 0;
  const auto level = [&](int value) { return static_cast<std::uint8_t>(value >> shift); };
  std::vector<Rgb> palette(red.size());
  for (std::size_t i = 0; i < palette.size(); ++i) palette[i] = {level(red[i]), level(green[i]), level(blue[i])};
  return palette;
}

bool applies_palette(std::span<const Rgb> palette, const ReadOptions& options) {
  if (options.palette != Palette::automatic) return options.palette == Palette::colours;
  return options.purpose == Purpose::any || (options.purpose == Purpose::measuring && !is_display_table(palette));
}

void apply_palette(std::byte* values, Index pixels, std::size_t index_bytes, std::span<const Rgb> palette) {
  // Backwards, so that the colours can overwrite the indices.
  for (Index i = pixels - 1; i >= 0; --i) {
    std::uint16_t index = 0;
    std::memcpy(&index, values + i * index_bytes, index_bytes);
    const Rgb colour = index < palette.size() ? palette[index] : Rgb{};
    std::memcpy(values + 3 * i, &colour, 3);
  }
}

}  // namespace biokern::io
