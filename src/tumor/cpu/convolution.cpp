// Each 32-bit lane holds one output channel. Four input channels of a cell are broadcast against its four weights.
#include "tumor/cpu/convolution.hpp"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tumor/cpu/convolution.cpp"
#include <hwy/foreach_target.h>
// Each instruction set includes this again.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace biokern::tumor::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<std::int32_t, kBlock>;
using Sums = hn::Vec<Tag>;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(Tag()));
constexpr int kVectors = kBlock / kLanes;
/// As many cells as leave all sums in registers; every grid's width is a multiple.
constexpr int kCells = kVectors > 2 ? 2 : 4;

/// In each lane, the products of the bytes of `a` with those of `v`, and of `b` with `w`, added up.
HWY_INLINE Sums eight_products(Sums a, Sums v, Sums b, Sums w) {
#if HWY_TARGET == HWY_AVX3
  const __m512i pairs = _mm512_add_epi16(_mm512_maddubs_epi16(a.raw, v.raw), _mm512_maddubs_epi16(b.raw, w.raw));
  return {_mm512_madd_epi16(pairs, _mm512_set1_epi16(1))};
#elif HWY_TARGET == HWY_AVX2
  const __m256i pairs = _mm256_add_epi16(_mm256_maddubs_epi16(a.raw, v.raw), _mm256_maddubs_epi16(b.raw, w.raw));
  return {_mm256_madd_epi16(pairs, _mm256_set1_epi16(1))};
#else
  const hn::Repartition<std::int16_t, Tag> halves;
  const auto two_products = [&](Sums values, Sums weights) HWY_ATTR {
    const auto p = hn::BitCast(halves, values);
    const auto q = hn::BitCast(halves, weights);
    return hn::And(p, hn::Set(halves, 255)) * hn::ShiftRight<8>(hn::ShiftLeft<8>(q)) +
           hn::ShiftRight<8>(p) * hn::ShiftRight<8>(q);
  };
  const Sums pairs = hn::BitCast(Tag(), two_products(a, v) + two_products(b, w));
  return hn::ShiftRight<16>(hn::ShiftLeft<16>(pairs)) + hn::ShiftRight<16>(pairs);
#endif
}

HWY_INLINE Sums broadcast(const Activation* quad) {
  std::int32_t bytes = 0;
  std::memcpy(&bytes, quad, sizeof bytes);
  return hn::Set(Tag(), bytes);
}

HWY_INLINE Sums load_weights(const std::int8_t* weights) {
  return hn::BitCast(Tag(), hn::LoadU(hn::Repartition<std::int8_t, Tag>(), weights));
}

HWY_INLINE void store_activations(Sums sums, const Layer& layer, Index channel, Activation* out) {
  const Tag d;
  const hn::Rebind<Activation, Tag> narrow;
  const Sums bounded =
      hn::Clamp(sums + hn::LoadU(d, &layer.bias[channel]), hn::Zero(d), hn::LoadU(d, &layer.limit[channel]));
  const Sums scaled = bounded * hn::LoadU(d, &layer.multiplier[channel]) + hn::Set(d, 1 << (kScaleBits - 1));
  hn::StoreU(hn::DemoteTo(narrow, hn::Min(hn::ShiftRight<kScaleBits>(scaled), hn::Set(d, kMostActive))), narrow, out);
}

/// With `kFused`, by the VNNI instruction that multiplies and adds four bytes, which this Highway lacks.
template <bool kFused>
void convolve_row(const Layer& layer, const Activation* corner, Index row_stride, Index slice_stride, Activation* out) {
  const Index inputs = layer.inputs;
  const Index line_bytes = Index{kQuad} * layer.quads();
  const int lines = layer.lines();
  for (Index block = 0; block < layer.outputs; block += kBlock) {
    for (Index x = 0; x < layer.grid.x; x += kCells) {
      Sums sums[kCells][kVectors];
      // A second chain hides that instruction's latency.
      Sums others[kCells][kVectors];
      BIOKERN_UNROLL
      for (int i = 0; i < kCells * kVectors; ++i)
        sums[i / kVectors][i % kVectors] = others[i / kVectors][i % kVectors] = hn::Zero(Tag());
      const std::int8_t* weights = layer.packed.data() + block * lines * line_bytes;
      for (int line = 0; line < lines; ++line) {
        const Activation* values = corner + line / 3 * slice_stride + line % 3 * row_stride + x * inputs;
        for (const Activation* end = values + line_bytes; values < end; values += Index{2} * kQuad) {
          BIOKERN_UNROLL
          for (Index cell = 0; cell < kCells; ++cell) {
            const Sums a = broadcast(values + cell * inputs);
            const Sums b = broadcast(values + cell * inputs + kQuad);
            BIOKERN_UNROLL
            for (Index k = 0; k < kVectors; ++k) {
              const Sums v = load_weights(weights + k * kLanes * kQuad);
              const Sums w = load_weights(weights + (kBlock + k * kLanes) * kQuad);
              if constexpr (kFused) {
#if HWY_TARGET == HWY_AVX3
                asm("vpdpbusd %2, %1, %0" : "+v"(sums[cell][k].raw) : "v"(a.raw), "v"(v.raw));
                asm("vpdpbusd %2, %1, %0" : "+v"(others[cell][k].raw) : "v"(b.raw), "v"(w.raw));
#endif
              } else {
                sums[cell][k] += eight_products(a, v, b, w);
              }
            }
          }
          weights += Index{2} * kBlock * kQuad;
        }
      }
      BIOKERN_UNROLL
      for (Index i = 0; i < Index{kCells} * kVectors; ++i) {
        const Index cell = i / kVectors;
        const Index k = i % kVectors;
        const Index channel = block + k * kLanes;
        store_activations(sums[cell][k] + others[cell][k], layer, channel, out + (x + cell) * layer.outputs + channel);
      }
    }
  }
}

ConvolveRow best_convolution() {
#if HWY_TARGET == HWY_AVX3
  if (__builtin_cpu_supports("avx512vnni")) return convolve_row<true>;
#endif
  return convolve_row<false>;
}

}  // namespace biokern::tumor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::tumor {

HWY_EXPORT(best_convolution);

ConvolveRow row_convolution() { return HWY_DYNAMIC_DISPATCH(best_convolution)(); }

}  // namespace biokern::tumor
#endif
