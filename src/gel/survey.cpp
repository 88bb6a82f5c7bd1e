#include "gel/survey.hpp"

#include <cmath>

#include "core/host_copy.hpp"
#include "core/parallel.hpp"
#include "core/portable.hpp"
#include "gel/scale_space.hpp"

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

/// The Hessian's determinant times sigma⁴; zero along the border.
Image<float> blob_response(const Image<float>& image, double sigma) {
  const auto [width, height, depth] = image.shape();
  const auto scale = static_cast<float>(std::pow(sigma, 4));
  Image<float> response(image.shape());
  for (Index y = 1; y + 1 < height; ++y) {
    const float* above = image.row(y - 1);
    const float* row = image.row(y);
    const float* below = image.row(y + 1);
    float* __restrict out = response.row(y);
    for (Index x = 1; x + 1 < width; ++x) {
      const float xy = 0.25F * (below[x + 1] - below[x - 1] - above[x + 1] + above[x - 1]);
      out[x] = scale * ((row[x - 1] + row[x + 1] - 2 * row[x]) * (above[x] + below[x] - 2 * row[x]) - xy * xy);
    }
  }
  return response;
}

/// Adds the peaks of the middle one of three responses; `smooth` is the image at its scale.
void add_peaks(std::span<const Image<float>> responses, const Image<float>& smooth, double sigma,
               std::vector<Blob>& blobs) {
  const Image<float>& own = responses[1];
  for (Index y = 2; y + 2 < own.shape().y; ++y) {
    for (Index x = 2; x + 2 < own.shape().x; ++x) {
      const float value = own(x, y);
      if (!(value > std::max({0.F, own(x - 1, y), own(x + 1, y), own(x, y - 1), own(x, y + 1)}))) continue;
      bool greatest = true;
      for (int i = 0; i < 27 && greatest; ++i)
        greatest = i == 13 || responses[i / 9](x + i % 3 - 1, y + i / 3 % 3 - 1) < value;
      if (!greatest || !std::isfinite(value)) continue;
      const double finer = responses[0](x, y);
      const double coarser = responses[2](x, y);
      const double offset = 0.5 * (finer - coarser) / (finer - 2.0 * value + coarser);
      const bool bright = smooth(x - 1, y) + smooth(x + 1, y) < 2 * smooth(x, y);
      blobs.push_back({sigma * std::exp2(offset / kLevelsPerOctave), (bright ? 4 : -4) * std::sqrt(value)});
    }
  }
}

/// `pixel` is the size of the tile's pixels in the image's.
std::vector<Blob> find_blobs(const Image<float>& tile, double pixel) {
  const auto sigma_of = [](int level) {
    return kFinestSigma * std::exp2(static_cast<double>(level) / kLevelsPerOctave);
  };
  std::vector<Blob> blobs;
  for (Image<float> base = blurred(tile, kFinestSigma); std::min(base.shape().x, base.shape().y) >= 12; pixel *= 2) {
    std::vector<Image<float>> smooth;
    std::vector<Image<float>> responses;
    smooth.push_back(std::move(base));
    for (int level = 0; level < kLevelsPerOctave + 2; ++level) {
      if (level > 0)
        smooth.push_back(
            blurred(smooth.back(), std::sqrt(std::pow(sigma_of(level), 2) - std::pow(sigma_of(level - 1), 2))));
      responses.push_back(blob_response(smooth.back(), sigma_of(level)));
    }
    for (int level = 1; level <= kLevelsPerOctave; ++level) {
      add_peaks(std::span(responses).subspan(level - 1, 3), smooth[level], pixel * sigma_of(level), blobs);
    }
    base = binned(smooth[kLevelsPerOctave], 2);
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
  std::ranges::stable_sort(blobs, std::greater(), &Blob::height);
  const double tall = blobs[std::min<std::size_t>(4, blobs.size() / 20)].height;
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
      by_tile.at(tile) = find_blobs(binned(tiles.at(tile), factor), static_cast<double>(factor));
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
