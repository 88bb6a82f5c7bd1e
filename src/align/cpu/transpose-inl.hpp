// Interleaving sequences, so that each fills one SIMD lane. Included once for each instruction set.
#if defined(BIOKERN_ALIGN_CPU_TRANSPOSE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BIOKERN_ALIGN_CPU_TRANSPOSE_INL
#undef BIOKERN_ALIGN_CPU_TRANSPOSE_INL
#else
#define BIOKERN_ALIGN_CPU_TRANSPOSE_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <span>

#include "align/job.hpp"

HWY_BEFORE_NAMESPACE();
namespace biokern::align::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Writes letter k of sequence `lane` to `out[k * sequences.size() + lane]`, for k below `length` rounded up to 16.
/// The sequences come from an Encoded, and number a multiple of 8. Code 0 follows the end of each.
template <class T>
void transpose(std::span<const Codes> sequences, int length, T* out) {
  constexpr int kSide = 16;
  const hn::FixedTag<Code, kSide> d;
  const int lanes = static_cast<int>(sequences.size());
  for (int first = 0; first < lanes; first += kSide) {
    const int count = std::min(kSide, lanes - first);
    for (int k = 0; k < length; k += kSide) {
      hn::Vec<decltype(d)> rows[kSide];
#pragma GCC unroll 16
      for (int r = 0; r < kSide; ++r) {
        const bool present = r < count && k < std::ssize(sequences[first + r]);
        rows[r] = present ? hn::LoadU(d, sequences[first + r].data() + k) : hn::Zero(d);
      }
      // Four perfect shuffles transpose 16 x 16.
#pragma GCC unroll 4
      for (int round = 0; round < 4; ++round) {
        hn::Vec<decltype(d)> mixed[kSide];
#pragma GCC unroll 8
        for (int r = 0; r < kSide / 2; ++r) {
          mixed[2 * r] = hn::InterleaveLower(d, rows[r], rows[r + kSide / 2]);
          mixed[2 * r + 1] = hn::InterleaveUpper(d, rows[r], rows[r + kSide / 2]);
        }
#pragma GCC unroll 16
        for (int r = 0; r < kSide; ++r) rows[r] = mixed[r];
      }
#pragma GCC unroll 16
      for (int r = 0; r < kSide; ++r) {
        T* const place = out + Index{k + r} * lanes + first;
        if constexpr (sizeof(T) == 1) {
          hn::StoreU(rows[r], d, reinterpret_cast<Code*>(place));
        } else {
          const hn::FixedTag<T, kSide / 2> wide;
          hn::StoreU(hn::BitCast(wide, hn::InterleaveLower(d, rows[r], hn::Zero(d))), wide, place);
          if (count == kSide)
            hn::StoreU(hn::BitCast(wide, hn::InterleaveUpper(d, rows[r], hn::Zero(d))), wide, place + kSide / 2);
        }
      }
    }
  }
}

}  // namespace biokern::align::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
