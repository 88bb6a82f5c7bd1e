// Simulated pullbacks, and how a result compares with their truth or with another result.
#pragma once

#include "biokern/lumen.hpp"
#include "biokern/simulate/pullback.hpp"
#include "support/backends.hpp"

namespace biokern::lumen {

inline simulate::PullbackPhantom phantom_of(const simulate::PullbackOptions& options) {
  Context context;
  return simulate::pullback(context, options);
}

/// The mean over the frames.
inline double dice(Context& context, const Result& result, const Image<std::uint8_t>& truth) {
  const Image<std::uint8_t> found = mask(context, result);
  double sum = 0;
  for (Index z = 0; z < truth.shape().z; ++z) {
    int shared = 0;
    int total = 0;
    for (Index i = 0; i < truth.shape().x * truth.shape().y; ++i) {
      shared += found.row(0, z)[i] * truth.row(0, z)[i];
      total += found.row(0, z)[i] + truth.row(0, z)[i];
    }
    sum += 2.0 * shared / total;
  }
  return sum / static_cast<double>(truth.shape().z);
}

inline Index count_of(const Result& result, bool Doubts::* doubt) {
  return std::ranges::count(result.frames, true, [&](const Frame& frame) { return frame.doubts.*doubt; });
}

inline Index flagged(const Result& result) {
  return std::ranges::count_if(result.frames, &Doubts::any, &Frame::doubts);
}

inline ::testing::AssertionResult identical(const Result& a, const Result& b) {
  const auto same = [](const Frame& x, const Frame& y) {
    return x.area_mm2 == y.area_mm2 && x.confidence == y.confidence && x.doubts == y.doubts;
  };
  auto radii = test::same_pixels(a.radii_mm, b.radii_mm);
  if (radii && !std::ranges::equal(a.frames, b.frames, same))
    return ::testing::AssertionFailure() << "the frames differ";
  const auto places = [](const Result& result) {
    std::vector<std::tuple<Index, double, double>> all;
    for (const Strut& strut : result.stent.value_or(Stent{}).struts)
      all.emplace_back(strut.frame, strut.degrees, strut.radius_mm);
    return all;
  };
  if (places(a) != places(b)) return ::testing::AssertionFailure() << "the struts differ";
  return radii;
}

}  // namespace biokern::lumen
