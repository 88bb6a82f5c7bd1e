#include "gel/survey.hpp"

#include <cmath>

#include "core/parallel.hpp"
#include "core/portable.hpp"
#include "gel/blobs.hpp"
#include "ops/scale_space.hpp"

namespace biokern::gel {
namespace {

constexpr Index kTileSide = 144;
constexpr Index kTilesAlong = 4;
/// For an image without any blob.
constexpr float kUsualSigma = 3;

/// Tile `position` along an axis: all of a short axis, else spread evenly.
Range tile_along(Index size, Index side, Index position) {
  const Index count = std::clamp<Index>(size / side, 1, kTilesAlong);
  if (position >= count) return {};
  if (size <= kTilesAlong * side) return {size * position / count, size * (position + 1) / count};
  const Index begin = (size - kTilesAlong * side) * (position + 1) / (kTilesAlong + 1) + position * side;
  return {begin, begin + side};
}

float typical_sigma(std::vector<Blob> blobs, Polarity polarity) {
  for (Blob& blob : blobs) blob.height *= polarity == Polarity::dark ? -1 : 1;
  std::erase_if(blobs, [](const Blob& blob) { return blob.height <= 0; });
  if (blobs.empty()) return kUsualSigma;
  // Noise makes countless faint blobs and saturation a few giant ones, so heights are held against the fifth greatest.
  std::vector<Blob> tallest(std::min<std::size_t>(4, blobs.size() / 20) + 1);
  std::ranges::partial_sort_copy(blobs, tallest, std::greater(), &Blob::height, &Blob::height);
  const double tall = tallest.back().height;
  std::erase_if(blobs, [&](const Blob& blob) { return blob.height < 0.1 * tall; });
  std::ranges::stable_sort(blobs, {}, &Blob::sigma);
  double rest = 0;
  for (const Blob& blob : blobs) rest += std::min(blob.height, tall) / 2;
  const auto median =
      std::ranges::find_if(blobs, [&](const Blob& blob) { return (rest -= std::min(blob.height, tall)) <= 0; });
  return static_cast<float>(std::round(10 * std::min(median->sigma, 100.0)) / 10);
}

std::vector<Blob> blobs_of(Context& context, ImageView<const float> image) {
  // Scans beyond 3,000 pixels have spots too large for a tile, unless it is binned.
  const Index factor = divide_up<Index>(std::min(image.shape.x, image.shape.y), 3000);
  struct Tile {
    Box box;
    Image<float> pixels;
    std::vector<Blob> blobs;
  };
  std::vector<Tile> tiles;
  for (Index i = 0; i < kTilesAlong * kTilesAlong; ++i) {
    Tile tile{{tile_along(image.shape.x, kTileSide * factor, i % kTilesAlong),
               tile_along(image.shape.y, kTileSide * factor, i / kTilesAlong)}};
    if (tile.box.shape().size() == 0) continue;
    if (image.memory == Memory::device) tile.pixels = ops::binned(context, image.crop(tile.box), factor);
    tiles.push_back(std::move(tile));
  }
  parallel_tasks(context, std::ssize(tiles), [&](Index i, int /*worker*/) {
    Tile& tile = tiles[i];
    if (image.memory != Memory::device) tile.pixels = ops::binned(image.crop(tile.box), factor);
    tile.blobs = find_blobs(context, tile.pixels, static_cast<double>(factor));
  });
  std::vector<Blob> blobs;
  for (const Tile& tile : tiles) {
    for (const auto& [sigma, height, place] : tile.blobs)
      blobs.push_back({sigma, height, {place.x + tile.box.x.begin, place.y + tile.box.y.begin}});
  }
  return blobs;
}

Polarity polarity_of(const std::vector<Blob>& blobs) {
  double balance = 0;
  for (const Blob& blob : blobs) balance += blob.height * std::abs(blob.height);
  return balance > 0 ? Polarity::bright : Polarity::dark;
}

}  // namespace

Body survey(Context& context, ImageView<const float> image, Options& options, const std::optional<Body>& known) {
  const bool automatic = options.polarity == Polarity::automatic;
  const std::vector<Blob> all = automatic || !options.spot_sigma ? blobs_of(context, image) : std::vector<Blob>();
  if (automatic) options.polarity = polarity_of(all);
  Body body;
  std::vector<Blob> blobs = all;
  const auto find_gel = [&] {
    body = known ? *known : find_body(context, image, options.polarity);
    blobs.clear();
    std::ranges::copy_if(all, std::back_inserter(blobs), [&](const Blob& blob) {
      return body.contains(static_cast<Index>(blob.place.x), static_cast<Index>(blob.place.y));
    });
  };
  if (known || (options.method != Method::paper && !options.region)) find_gel();
  if (automatic && polarity_of(blobs) != options.polarity) {
    options.polarity = polarity_of(blobs);
    find_gel();
  }
  if (!options.spot_sigma) options.spot_sigma = typical_sigma(blobs, options.polarity);
  return body;
}

}  // namespace biokern::gel
