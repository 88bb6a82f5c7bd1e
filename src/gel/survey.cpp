#include "gel/survey.hpp"

#include <cmath>

#include "core/host_copy.hpp"
#include "core/parallel.hpp"
#include "core/portable.hpp"
#include "ops/scale_space.hpp"

namespace biokern::gel {
namespace {

constexpr int kLevelsPerOctave = 3;
/// The finest scale. Blobs are sought above it, which leaves out dust.
constexpr double kFinestSigma = 1.2;
constexpr Index kTileSide = 144;
constexpr Index kTilesAlong = 4;
/// For an image without any blob.
constexpr float kUsualSigma = 3;

struct Blob {
  double sigma = 0;
  /// The height of a Gaussian spot with the same response; negative for a dark one.
  double height = 0;
};

/// Adds the peaks of the middle one of three responses; `smooth` is the image at its scale.
void add_peaks(std::span<const Image<float>, 3> responses, const Image<float>& smooth, double sigma,
               std::vector<Blob>& blobs) {
  for (const Index i : ops::maxima(responses)) {
    const float value = responses[1][i];
    if (!std::isfinite(value)) continue;
    const double finer = responses[0][i];
    const double coarser = responses[2][i];
    const double offset = 0.5 * (finer - coarser) / (finer - 2.0 * value + coarser);
    const bool bright = smooth[i - 1] + smooth[i + 1] < 2 * smooth[i];
    blobs.push_back({sigma * std::exp2(offset / kLevelsPerOctave), (bright ? 4 : -4) * std::sqrt(value)});
  }
}

/// `pixel` is the size of the tile's pixels in the image's.
std::vector<Blob> find_blobs(const Image<float>& tile, double pixel) {
  const auto sigma_of = [](int level) {
    return kFinestSigma * std::exp2(static_cast<double>(level) / kLevelsPerOctave);
  };
  std::vector<Blob> blobs;
  for (Image<float> base = ops::blurred(tile, kFinestSigma); std::min(base.shape().x, base.shape().y) >= 12;
       pixel *= 2) {
    std::vector<Image<float>> smooth;
    std::vector<Image<float>> responses;
    smooth.push_back(std::move(base));
    for (int level = 0; level < kLevelsPerOctave + 2; ++level) {
      if (level > 0)
        smooth.push_back(
            ops::blurred(smooth.back(), std::sqrt(std::pow(sigma_of(level), 2) - std::pow(sigma_of(level - 1), 2))));
      responses.push_back(ops::blob_response(smooth.back(), sigma_of(level)));
    }
    for (int level = 1; level <= kLevelsPerOctave; ++level) {
      add_peaks(std::span(responses).subspan(level - 1).first<3>(), smooth[level], pixel * sigma_of(level), blobs);
    }
    base = ops::binned(smooth[kLevelsPerOctave], 2);
  }
  return blobs;
}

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

}  // namespace

Options survey(Context& context, ImageView<const float> image, Options options) {
  // Scans beyond 3,000 pixels have spots too large for a tile, unless it is binned.
  const Index factor = divide_up<Index>(std::min(image.shape.x, image.shape.y), 3000);
  std::array<std::vector<Blob>, kTilesAlong * kTilesAlong> by_tile;
  std::array<ImageView<const float>, kTilesAlong * kTilesAlong> tiles;
  std::array<Image<float>, kTilesAlong * kTilesAlong> copies;
  for (Index tile = 0; tile < std::ssize(tiles); ++tile) {
    const Box box{tile_along(image.shape.x, kTileSide * factor, tile % kTilesAlong),
                  tile_along(image.shape.y, kTileSide * factor, tile / kTilesAlong)};
    if (box.shape().size() > 0) tiles.at(tile) = on_host(context, image.crop(box), copies.at(tile));
  }
  parallel_tasks(context, std::ssize(tiles), [&](Index tile, int /*worker*/) {
    if (tiles.at(tile).shape.size() > 0)
      by_tile.at(tile) = find_blobs(ops::binned(tiles.at(tile), factor), static_cast<double>(factor));
  });
  std::vector<Blob> blobs;
  for (const auto& found : by_tile) blobs.insert(blobs.end(), found.begin(), found.end());
  if (options.polarity == Polarity::automatic) {
    double balance = 0;
    for (const Blob& blob : blobs) balance += blob.height * std::abs(blob.height);
    options.polarity = balance > 0 ? Polarity::bright : Polarity::dark;
  }
  if (!options.spot_sigma) options.spot_sigma = typical_sigma(blobs, options.polarity);
  return options;
}

}  // namespace biokern::gel
