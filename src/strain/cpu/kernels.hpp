// The vectorised steps of the tracker; pipeline.hpp says what each does.
#pragma once

#include <array>

#include "core/function_ref.hpp"
#include "strain/band.hpp"
#include "strain/global.hpp"
#include "strain/search.hpp"

namespace biokern::strain::cpu {

/// Memory from the context's pool that only grows.
template <class T>
T* reserve(Context& context, Image<T>& array, Index size) {
  if (array.size() < size) array = Image<T>(context, {size});
  return array.data();
}

/// The axial lags that one pass over a window sums.
inline constexpr int kMostLags = 13;

struct Lags {
  Cell first;
  Cell last;
};
inline constexpr Lags kNoLags{{0, 0}, {-1, -1}};
/// The lags that some rows of a column of nodes need, in two blocks.
using LagsOf = FunctionRef<std::array<Lags, 2>(int column, Range rows)>;

FrameStatistics load(ImageView<const float> frame, Plane plane);
void filter(Context& context, Plane raw, const Band& band, Plane filtered);
void moments(Context& context, const Patches& patches, Plane a, Plane b, Moments* moments, Image<float>& scratch);
void correlate(Context& context, Plane a, Plane b, const Nodes& nodes, CrossTerms cross, LagsOf lags_of,
               Image<float>& scratch);
void fine_norms(Context& context, Plane b, const Nodes& nodes, Norms norms, Image<float>& scratch);
void regularise(Context& context, const Costs& costs, int* labels, Image<Cost>& scratch);
void warp(Context& context, Plane b, Field field, Plane warped);
void refine(Context& context, const Match& match, PeakRule rule, Estimate* estimates);

}  // namespace biokern::strain::cpu
