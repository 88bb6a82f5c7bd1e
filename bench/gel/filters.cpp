// The filters and morphology on their own, beside OpenCV's, on one thread.
#include <fmt/core.h>

#include "biokern/io.hpp"
#include "biokern/simulate/gel.hpp"
#include "harness/bench.hpp"
#include "ops/planes.hpp"

namespace biokern::bench {
namespace {

const Benchmark filters("filters", [] {
  Context context({Backend::cpu}, 1);
  const io::Array array = io::to_scalar(context, io::as_array(simulate::gel({.size = 2048}).image), io::Scalar::u16);
  const ops::Plane image = array.image<ops::Level>();
  io::write(context, scratch("image.npy"), array);
  Comparison table("2048x2048, 16 bits");
  const auto compare = [&](const std::string& step, int tolerance, const std::function<ops::Plane()>& run) {
    ops::Plane ours;
    const Measurement time = measure([&] {
      ours = {};  // Back to the pool first, so that one output is reused, as the peer's is.
      ours = run();
    });
    if (const auto peer = measure_python("gel/opencv_peer.py", {scratch("image.npy"), step, scratch("filtered.npy")})) {
      const auto theirs = io::read(context, scratch("filtered.npy")).image<ops::Level>();
      require(std::ranges::equal(ours, theirs, [&](int a, int b) { return std::abs(a - b) <= tolerance; }), step);
      table.add(step + ", OpenCV", *peer, {.versus = step + ", OpenCV"});
    }
    table.add(step, time,
              {.versus = step + ", OpenCV",
               .floor_seconds = 2 * static_cast<double>(array.bytes()) / host_bytes_per_second()});
  };
  compare("median", 0, [&] { return ops::cpu::median3x3(context, image); });
  // Each of our 18 taps rounds down.
  compare("gaussian", 18, [&] { return ops::cpu::blur(context, image, ops::gaussian_taps(1.75)); });
  for (const Index radius : {3, 30, 300}) {
    compare(fmt::format("erode {}", radius), 0,
            [&] { return ops::cpu::square_extreme(context, image, radius, ops::Extreme::least); });
  }
});

}  // namespace
}  // namespace biokern::bench
