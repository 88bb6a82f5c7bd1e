// What one thread of this machine can do at best, for the floors of CPU rows.
#include <array>

#include "harness/bench.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/ceilings.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace biokern::bench::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Subtractions and maxima of bytes in registers, in chains enough to keep every unit busy. Returns their number.
double churn(std::uint8_t* bytes) {
  constexpr int kRounds = 1 << 20;
  const hn::ScalableTag<std::uint8_t> d;
  std::array<hn::Vec<decltype(d)>, 12> values{};
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = hn::LoadU(d, bytes + i * hn::Lanes(d));
  for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 6
    for (std::size_t i = 0; i < values.size(); i += 2) {
      values[i] = hn::Sub(values[i], values[i + 1]);
      values[i + 1] = hn::Max(values[i], values[i + 1]);
    }
  }
  for (std::size_t i = 0; i < values.size(); ++i) hn::StoreU(values[i], d, bytes + i * hn::Lanes(d));
  return static_cast<double>(kRounds * values.size() * hn::Lanes(d));
}

}  // namespace biokern::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::bench {

HWY_EXPORT(churn);

double host_bytes_per_second() {
  static const double rate = [] {
    const Image<char> source({Index{64} << 20}, 1);
    Image<char> target(source.shape());
    return 2 * static_cast<double>(source.size()) / measure([&] { std::ranges::copy(source, target.begin()); }).seconds;
  }();
  return rate;
}

double host_operations_per_second() {
  static const double rate = [] {
    Image<std::uint8_t> bytes({4096}, 1);
    double operations = 0;
    const double seconds = measure([&] { operations = HWY_DYNAMIC_DISPATCH(churn)(bytes.data()); }).seconds;
    return operations / seconds;
  }();
  return rate;
}

}  // namespace biokern::bench
#endif
