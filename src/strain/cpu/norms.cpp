// The norms of the second frame at every quarter lag, from box sums of its interpolated copies.
#include <array>

#include "core/parallel.hpp"
#include "strain/cpu/kernels.hpp"
#include "strain/sinc.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "strain/cpu/norms.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace biokern::strain::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(Floats()));

/// `lines` lines of a row, at kPhases positions each.
HWY_INLINE void widen(const float* row, int lines, const PhaseWeights& weights, float* wide) {
  const Floats d;
  for (int x = 0; x < lines; x += kLanes) {
    std::array<Vector, kPhases> sums{hn::LoadU(d, row + x), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
    BIOKERN_UNROLL
    for (int k = 0; k < kTaps; ++k) {
      const Vector sample = hn::LoadU(d, row + x + k - kTapsBefore);
      BIOKERN_UNROLL
      for (int p = 1; p < kPhases; ++p) sums[p] = hn::MulAdd(hn::Set(d, weights[p][k]), sample, sums[p]);
    }
    hn::StoreInterleaved4(sums[0], sums[1], sums[2], sums[3], d, wide + Index{x} * kPhases);
  }
}

/// Adds `lines` neighbouring columns of sums, and stores `count` inverse norms.
HWY_INLINE void finish_row(const float* sums, int lines, int count, float* target) {
  const Floats d;
  for (int x = 0; x < count; x += kLanes) {
    // A kernel has an odd number of lines.
    Vector energy = hn::LoadU(d, sums + x);
    for (Index k = 1; k < lines; k += 2) {
      energy += hn::LoadU(d, sums + x + k * kPhases) + hn::LoadU(d, sums + x + (k + 1) * kPhases);
    }
    // One Newton step brings the estimate to 22 bits or more.
    const Vector guess = hn::ApproximateReciprocalSqrt(energy);
    const Vector shortfall = hn::NegMulAdd(energy * guess, guess, hn::Set(d, 1));
    const Vector norm =
        hn::IfThenElseZero(energy > hn::Set(d, kLeastEnergy), hn::MulAdd(guess * hn::Set(d, 0.5F), shortfall, guess));
    if (x + kLanes <= count) {
      hn::StoreU(norm, d, target + x);
    } else {
      hn::BlendedStore(norm, hn::FirstN(d, static_cast<std::size_t>(count - x)), d, target + x);
    }
  }
}

/// The norms of the corners in `columns`.
///
/// Rows form blocks of one kernel, and a window is the end of one block plus the start of the next. Nothing is ever
/// subtracted, so a strong echo leaves no rounding error in the weak ones below it.
void norms_of_strip(Plane b, const Nodes& nodes, Norms norms, Range columns, Index width, float* scratch) {
  const Floats d;
  const PhaseWeights weights = phase_weights();
  const int kernel = nodes.kernel.z;
  const int x = norms.first.x + static_cast<int>(columns.begin);
  const int lines = static_cast<int>(columns.size()) + nodes.kernel.x - 1;
  const int used = round_up(lines * kPhases, kLanes);
  const int reach = nodes.start.z - norms.first.z;
  const Index phased = kPhases * width;
  float* ring = scratch;
  float* starts = ring + kTaps * width;
  float* sums = starts + phased;
  // Slot k holds the squares of row k of this block if that has passed, else the sum from row k on of the last block.
  float* block = sums + phased;
  std::fill_n(starts, 2 * phased, 0.0F);

  const auto wide_row = [&](int row) { return ring + (row + kTaps) % kTaps * width; };
  for (int row = -kTapsBefore; row < kTaps - kTapsBefore - 1; ++row) {
    widen(b.at(norms.first.z + row, x), lines, weights, wide_row(row));
  }
  for (int row = 0; row < norms.size.z + kernel - 1; ++row) {
    const int newest = row + kTaps - kTapsBefore - 1;
    widen(b.at(norms.first.z + newest, x), lines, weights, wide_row(newest));
    std::array<const float*, kTaps> taps{};
    for (int k = 0; k < kTaps; ++k) taps[k] = wide_row(row + k - kTapsBefore);
    const int slot = row % kernel;
    const bool ends_block = slot == kernel - 1;
    const int corner = row - kernel + 1;
    const bool wanted = corner >= 0 && corner % nodes.step.z <= 2 * reach;
    float* squares = block + slot * phased;
    for (int i = 0; i < used; i += kLanes) {
      std::array<Vector, kPhases> values{hn::Load(d, taps[kTapsBefore] + i), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
      BIOKERN_UNROLL
      for (int k = 0; k < kTaps; ++k) {
        const Vector sample = hn::Load(d, taps[k] + i);
        BIOKERN_UNROLL
        for (int p = 1; p < kPhases; ++p) values[p] = hn::MulAdd(hn::Set(d, weights[p][k]), sample, values[p]);
      }
      BIOKERN_UNROLL
      for (int p = 0; p < kPhases; ++p) {
        const Index at = p * width + i;
        const Vector square = values[p] * values[p];
        const Vector start = hn::Load(d, starts + at) + square;
        hn::Store(square, d, squares + at);
        hn::Store(ends_block ? hn::Zero(d) : start, d, starts + at);
        if (wanted) hn::Store(ends_block ? start : start + hn::Load(d, squares + phased + at), d, sums + at);
      }
    }
    for (int p = 0; p < kPhases && wanted; ++p) {
      finish_row(sums + p * width, nodes.kernel.x, static_cast<int>(columns.size()) * kPhases,
                 norms.at(norms.first.z + corner, x) + p * norms.stride());
    }
    for (int k = kernel - 2; k > 0 && ends_block; --k) {
      for (int p = 0; p < kPhases; ++p) {
        float* own = block + k * phased + p * width;
        for (int i = 0; i < used; i += kLanes)
          hn::Store(hn::Load(d, own + i) + hn::Load(d, own + phased + i), d, own + i);
      }
    }
  }
}

}  // namespace
}  // namespace biokern::strain::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::strain::cpu {

HWY_EXPORT(norms_of_strip);

void fine_norms(Context& context, Plane b, const Nodes& nodes, Norms norms, Image<float>& scratch) {
  // Wider strips repeat less of their neighbours' work, as long as every thread has one.
  const int strips = round_up(divide_up(norms.size.x, 288), context.threads());
  const Index columns = round_up(std::max(divide_up(norms.size.x, strips), 16), 4);
  const Index width = kPhases * round_up<Index>(columns + nodes.kernel.x, 16) + 16;
  const Index each = (kTaps + Index{kPhases} * (nodes.kernel.z + 2)) * width;
  float* memory = reserve(context, scratch, each * context.threads());
  parallel_tasks(context, divide_up<Index>(norms.size.x, columns), [&](Index strip, int worker) {
    const Range part{strip * columns, std::min<Index>((strip + 1) * columns, norms.size.x)};
    HWY_DYNAMIC_DISPATCH(norms_of_strip)(b, nodes, norms, part, width, memory + worker * each);
  });
}

}  // namespace biokern::strain::cpu
#endif
