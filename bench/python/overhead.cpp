// What Python adds to a call: the same small inputs through the library and through the package.
#include <fmt/format.h>

#include <chrono>

#include "biokern/align.hpp"
#include "biokern/gel.hpp"
#include "biokern/io.hpp"
#include "biokern/lumen.hpp"
#include "biokern/maxflow.hpp"
#include "biokern/simulate/gel.hpp"
#include "biokern/simulate/pullback.hpp"
#include "biokern/simulate/rf.hpp"
#include "biokern/strain.hpp"
#include "biokern/tumor.hpp"
#include "harness/bench.hpp"

namespace biokern::bench {
namespace {

/// The least of many calls: the difference of two medians would mostly show what else the machine was doing.
double least_seconds(const std::function<double()>& call) {
  constexpr int kCalls = 1500;
  using Clock = std::chrono::steady_clock;
  auto least = Clock::duration::max();
  for (int i = 0; i < kCalls; ++i) {
    const auto start = Clock::now();
    call();
    least = std::min(least, Clock::now() - start);
  }
  return std::chrono::duration<double>(least).count();
}

/// `call` gives a number that overhead.py must reproduce. The two take turns.
void compare(const std::string& name, const io::Array& input, const std::function<double()>& call) {
  constexpr int kRounds = 3;
  Context files;
  io::write(files, scratch("input.npy"), input);
  double native = INFINITY;
  double python = INFINITY;
  for (int round = 0; round < kRounds; ++round) {
    native = std::min(native, least_seconds(call));
    const auto measured = measure_python("python/overhead.py", {name, scratch("input.npy"), scratch("answer.txt")});
    if (!measured) return;
    python = std::min(python, measured->seconds);
  }
  require(std::stod(io::read_bytes(scratch("answer.txt"))) == call(), name + " from Python and from C++");
  fmt::print("| `{}` | {:.1f} | {:.1f} | {:.1f} |\n", name, 1e6 * native, 1e6 * python, 1e6 * (python - native));
}

void run() {
  Context context({Backend::cpu}, 1);
  fmt::print("| Call | C++, µs | Python, µs | Added, µs |\n|---|---|---|---|\n");

  const Image<float> gel = simulate::gel({.size = 64, .spots = 2, .spot_sigma = 2}).image;
  compare("gel.detect", io::as_array(gel), [&] {
    return gel::detect(context, gel, {.polarity = gel::Polarity::dark, .spot_sigma = 2.F, .fit = false})
        .spots.at(0)
        .volume;
  });

  Image<float> square({16, 16});
  for (Index i = 0; i < 64; ++i) square(4 + i % 8, 4 + i / 8) = 100;
  const std::array prompts{tumor::Prompt{Box{{1, 15}, {1, 15}}, {{tumor::Seed::object, {{7, 8, 0, 2}}}}}};
  compare("tumor.segment", io::as_array(square),
          [&] { return tumor::segment(context, square, prompts).lesions[0].measurements.voxels; });

  Image<maxflow::Capacity> planes({8, 8, 3}, 2);
  for (Index i = 0; i < 64; ++i) planes[i] = i % 7 - 3;
  const auto plane = [&](Index z) { return std::as_const(planes).view().slice(z); };
  compare("maxflow.solve_grid", io::as_array(planes),
          [&] { return maxflow::solve_grid(context, {4, plane(0), {plane(1), plane(2)}}).flow; });

  const auto pullback = simulate::pullback(context, {.frames = 1, .size = 128}).frames;
  compare("lumen.segment", io::as_array(pullback), [&] {
    const lumen::Options options{.pixel_size_mm = 7.0 / 128, .centre = Point{63.5, 63.5}, .sheath_radius_mm = 0.45};
    return lumen::segment(context, pullback.view(), options).frames[0].area_mm2;
  });

  const Image<float> rf = simulate::rf(context, {.samples = 128, .lines = 32, .radius_mm = 0.5});
  compare("strain.track", io::as_array(rf), [&] {
    return strain::track(context, rf.view().slice(0), rf.view().slice(1), {.step = {40, 12}, .warps = 0})
        .mean_correlation;
  });

  compare("align.pairwise", io::as_array(square),
          [&] { return align::pairwise(context, "GATTACAGATTACA", "GATTCAGATTTCA").score; });
}

const Benchmark overhead("overhead", run);

}  // namespace
}  // namespace biokern::bench
