// The paper's workload: one 16-bit 2048x2048 gel with 2,000 spots.
#include <fmt/core.h>

#include "biokern/gel.hpp"
#include "biokern/io.hpp"
#include "biokern/simulate/gel.hpp"
#include "harness/bench.hpp"

#ifdef BIOKERN_WITH_CUDA
#include "core/cuda/buffer.hpp"
#include "core/dispatch.hpp"
#endif

namespace biokern::bench {
namespace {

constexpr double kPapersGpuSeconds = 4.384;
constexpr gel::Options kPaper{.method = Method::paper};

/// Floats in and labels out.
double least_bytes(const Image<float>& image) { return 8 * static_cast<double>(image.size()); }

void add_resident([[maybe_unused]] Comparison& table, [[maybe_unused]] Context& context,
                  [[maybe_unused]] const Image<float>& image, [[maybe_unused]] const gel::Options& settings) {
#ifdef BIOKERN_WITH_CUDA
  const cuda::Resident<float> pixels(gpu_of(context), image);
  const ImageView<const float> view(pixels.data(), image.shape(), {}, Memory::device);
  table.add("cuda, device-resident", measure([&] { static_cast<void>(gel::detect(context, view, settings)); }),
            {.floor_seconds = least_bytes(image) / kDeviceBytesPerSecond, .remark = "polarity and spot sigma given"});
#endif
}

const Benchmark paper("paper", [] {
  const Image<float> image = simulate::gel({.size = 2048}).image;
  Context checker({Backend::cpu});
  const gel::Result expected = gel::detect(checker, image, kPaper);
  Comparison table(fmt::format("2048x2048 gel, {} spots found", expected.spots.size()));
  for (auto& contender : contenders()) {
    gel::Result result;
    const Measurement time = measure([&] { result = gel::detect(contender.context, image, kPaper); });
    require(result.labels == expected.labels, contender.name);
    table.add(
        contender.name, time,
        {.floor_seconds = least_bytes(image) / (contender.is_gpu() ? kBusBytesPerSecond : host_bytes_per_second()),
         .remark = contender.is_gpu() ? fmt::format("host to host; {:.0f}x the paper", kPapersGpuSeconds / time.seconds)
                                      : ""});
    if (contender.is_gpu()) add_resident(table, contender.context, image, expected.settings);
  }
  io::write(checker, scratch("gel.tif"), io::to_scalar(checker, io::as_array(image), io::Scalar::u16));
  table.add("whole command, --no-report", measure_command({executable(), "gel", "detect", scratch("gel.tif"),
                                                           "--no-report", "-o", scratch("spots")}));
});

}  // namespace
}  // namespace biokern::bench
