// From frames to their polar images. A sample needs two scattered loads, so four frames are interleaved to share them.
#include "lumen/cpu/resample.hpp"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lumen/cpu/resample.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace biokern::lumen::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Word = std::uint16_t;
using Words = hn::ScalableTag<Word>;
using Vector = hn::Vec<Words>;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(Words()));

/// Asks for the frames' cache lines a little ahead of their use, one at a time: a burst would only wait for memory.
template <int kFrames>
struct Lookahead {
  static constexpr int kRows = 48;

  HWY_INLINE void step() {
    if (y >= std::min(used_rows + kRows, route.map.height)) return;
    const Range columns = route.columns[y];
    for (int k = 0; k < kFrames && columns.size() > 0; ++k) {
      __builtin_prefetch(frames[k] + Index{y} * route.map.width + std::min(columns.begin + x, columns.end - 1), 0, 2);
    }
    const bool is_last = x >= columns.size();
    x = is_last ? 0 : x + 64;
    y += is_last ? 1 : 0;
  }

  const Route& route;
  const Byte* const* frames;
  int used_rows = 0;
  int y = 0;
  Index x = 0;
};

/// The samples of one batch in kFrames frames. Its three passes are apart so that each finds the stores of the one
/// before landed.
template <int kFrames>
class Patch {
 public:
  /// Row y of the pixels lies at `y & row_mask`.
  HWY_INLINE void locate(const PolarMap& map, const Route::Batch& batch, int row_mask, Lookahead<kFrames>& ahead) {
    const hn::ScalableTag<std::int32_t> d;
    const hn::Rebind<Word, decltype(d)> narrow;
    const auto lanes = static_cast<int>(hn::Lanes(d));
    const auto right = hn::Set(d, PolarMap::limit(map.width));
    const auto bottom = hn::Set(d, PolarMap::limit(map.height));
    const auto width = hn::Set(d, map.width);
    const auto weight = [&](auto position) HWY_ATTR {
      return hn::ShiftRight<kPositionBits - kWeightBits>(position) & hn::Set(d, kWeightUnit - 1);
    };
    int i = 0;
    for (const Route::Segment segment : batch.segments) {
      const Line line = map.lines[segment.ray];
      for (int r = 0; r < Route::kLength; r += lanes, i += lanes) {
        ahead.step();
        const auto radius = hn::Iota(d, 0) + hn::Set(d, segment.radius + r);
        const auto x = hn::Min(hn::Max(radius * hn::Set(d, line.dx) + hn::Set(d, line.x), hn::Zero(d)), right);
        const auto y = hn::Min(hn::Max(radius * hn::Set(d, line.dy) + hn::Set(d, line.y), hn::Zero(d)), bottom);
        const auto row = hn::ShiftRight<kPositionBits>(y) & hn::Set(d, row_mask);
        hn::Store(row * width + hn::ShiftRight<kPositionBits>(x), d, &offsets_[i]);
        hn::Store(hn::DemoteTo(narrow, weight(x) | hn::ShiftLeft<8>(weight(y))), narrow, &weights_[i]);
      }
    }
  }

  /// Plain loads of pixel pairs are several times as fast as gather instructions.
  HWY_INLINE void fetch(const Byte* pixels, Index width, Lookahead<kFrames>& ahead) {
    const Byte* below = pixels + width * kFrames;
    for (Index i = 0; i < kSize; i += kLanes) {
      ahead.step();
      BIOKERN_UNROLL
      for (int slot = 0; slot < kLanes; ++slot) {
        const Index offset = Index{offsets_[i + lane_of(slot)]} * kFrames;
        std::memcpy(&upper_[(i + slot) * kFrames], pixels + offset, sizeof(Word) * kFrames);
        std::memcpy(&lower_[(i + slot) * kFrames], below + offset, sizeof(Word) * kFrames);
      }
    }
  }

  HWY_INLINE void interpolate(const Route::Batch& batch, const ImageView<Byte>* polars,
                              Lookahead<kFrames>& ahead) const {
    const Words d;
    const hn::Rebind<Byte, Words> bytes;
    Index i = 0;
    for (const Route::Segment segment : batch.segments) {
      for (int r = 0; r < Route::kLength; r += kLanes, i += kLanes) {
        ahead.step();
        // A pair is left + 256 * right, so modulo 2^16 its left pixel needs no masking if the right one's weight
        // makes up for it.
        const Vector weights = hn::Load(d, &weights_[i]);
        const Vector right = weights & hn::Set(d, 255);
        const Vector left = hn::Set(d, kWeightUnit) - right;
        const Vector rest = right - hn::ShiftLeft<8>(left);
        const Vector down = hn::ShiftRight<8>(weights);
        const Vector up = hn::Set(d, kWeightUnit) - down;
        const std::array<Vector, 4> shares{left * up, rest * up, left * down, rest * down};
        const auto upper = pairs(&upper_[i * kFrames]);
        const auto lower = pairs(&lower_[i * kFrames]);
        BIOKERN_UNROLL
        for (int k = 0; k < kFrames; ++k) {
          const Vector sum = upper[k] * shares[0] + hn::ShiftRight<8>(upper[k]) * shares[1] + lower[k] * shares[2] +
                             hn::ShiftRight<8>(lower[k]) * shares[3] + hn::Set(d, 128);
          hn::StoreU(hn::DemoteTo(bytes, hn::BitCast(hn::RebindToSigned<Words>(), hn::ShiftRight<8>(sum))), bytes,
                     polars[k].row(segment.ray) + segment.radius + r);
        }
      }
    }
  }

 private:
  static constexpr int kSize = Route::kSegments * Route::kLength;

  /// Where `pairs` puts what was fetched into `slot`.
  static constexpr int lane_of(int slot) {
    return kFrames == 1 ? slot : slot % (kLanes / 4) / 2 * 8 + slot / (kLanes / 4) * 2 + slot % 2;
  }

  /// A vector of pixel pairs for each frame.
  static HWY_INLINE std::array<Vector, kFrames> pairs(const Word* fetched) {
    const Words d;
    if constexpr (kFrames == 1) {
      return {hn::Load(d, fetched)};
    } else {
      const hn::Repartition<Byte, Words> bytes;
      const hn::Repartition<std::uint32_t, Words> twos;
      const hn::Repartition<std::uint64_t, Words> fours;
      alignas(16) static constexpr std::array<Byte, 16> kByFrame{0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
      const auto load = [&](Index k) HWY_ATTR {
        return hn::BitCast(twos, hn::TableLookupBytes(hn::BitCast(bytes, hn::Load(d, fetched + k * kLanes)),
                                                      hn::LoadDup128(bytes, kByFrame.data())));
      };
      const auto low_a = hn::BitCast(fours, hn::InterleaveLower(twos, load(0), load(1)));
      const auto low_b = hn::BitCast(fours, hn::InterleaveLower(twos, load(2), load(3)));
      const auto high_a = hn::BitCast(fours, hn::InterleaveUpper(twos, load(0), load(1)));
      const auto high_b = hn::BitCast(fours, hn::InterleaveUpper(twos, load(2), load(3)));
      return {hn::BitCast(d, hn::InterleaveLower(fours, low_a, low_b)),
              hn::BitCast(d, hn::InterleaveUpper(fours, low_a, low_b)),
              hn::BitCast(d, hn::InterleaveLower(fours, high_a, high_b)),
              hn::BitCast(d, hn::InterleaveUpper(fours, high_a, high_b))};
    }
  }

  alignas(64) std::array<std::int32_t, kSize> offsets_{};
  alignas(64) std::array<Word, kSize> weights_{};
  alignas(64) std::array<Word, std::size_t{kSize} * kFrames> upper_{};
  alignas(64) std::array<Word, std::size_t{kSize} * kFrames> lower_{};
};

HWY_INLINE void interleave(const Byte* const* frames, Index start, Range columns, Byte* target) {
  const hn::ScalableTag<Byte> d;
  const auto lanes = static_cast<Index>(hn::Lanes(d));
  for (Index x = columns.begin; x < columns.end && columns.size() < lanes; ++x) {
    for (int k = 0; k < kGroup; ++k) target[x * kGroup + k] = frames[k][start + x];
  }
  for (Index next = columns.begin; next < columns.end && columns.size() >= lanes; next += lanes) {
    const Index x = std::min(next, columns.end - lanes);
    const auto load = [&](int k) HWY_ATTR { return hn::LoadU(d, frames[k] + start + x); };
    hn::StoreInterleaved4(load(0), load(1), load(2), load(3), d, target + x * kGroup);
  }
}

template <int kFrames>
HWY_INLINE void follow(const Route& route, const Byte* const* frames, Byte* ring, const ImageView<Byte>* polars) {
  const PolarMap& map = route.map;
  const Index width = map.width;
  Patch<kFrames> patch;
  Lookahead<kFrames> ahead{route, frames};
  for (const Route::Batch& batch : route.batches) {
    for (int y = ahead.used_rows; y <= batch.last_row && kFrames > 1; ++y) {
      const int row = y & (route.ring_rows - 1);
      interleave(frames, y * width, route.columns[y], ring + row * width * kGroup);
      if (row == 0) interleave(frames, y * width, route.columns[y], ring + route.ring_rows * width * kGroup);
    }
    ahead.used_rows = batch.last_row + 1;
    ahead.y = std::max(ahead.y, ahead.used_rows);
    patch.locate(map, batch, kFrames > 1 ? route.ring_rows - 1 : -1, ahead);
    patch.fetch(kFrames > 1 ? ring : frames[0], width, ahead);
    patch.interpolate(batch, polars, ahead);
  }
  for (int k = 0; k < kFrames; ++k) {
    for (int ray = 0; ray < map.rays; ++ray) std::fill_n(polars[k].row(ray) + map.radii, Route::kLength, Byte{0});
  }
}

void resample(const Route& route, std::span<const Byte* const> frames, Byte* ring, const ImageView<Byte>* polars) {
  if (frames.size() == kGroup) return follow<kGroup>(route, frames.data(), ring, polars);
  for (std::size_t k = 0; k < frames.size(); ++k) follow<1>(route, &frames[k], ring, polars + k);
}

}  // namespace
}  // namespace biokern::lumen::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::lumen::cpu {

HWY_EXPORT(resample);

void to_polar(const Route& route, std::span<const Byte* const> frames, Byte* ring, const ImageView<Byte>* polars) {
  HWY_DYNAMIC_DISPATCH(resample)(route, frames, ring, polars);
}

}  // namespace biokern::lumen::cpu
#endif
