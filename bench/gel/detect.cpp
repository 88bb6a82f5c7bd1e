// The paper's workload, one 16-bit 2048x2048 gel with 2,000 spots, and its sweep of sizes.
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

/// Floats in and labels out.
double least_bytes(const Image<float>& image) { return 8 * static_cast<double>(image.size()); }

void add_resident([[maybe_unused]] Comparison& table, [[maybe_unused]] const std::string& name,
                  [[maybe_unused]] Context& context, [[maybe_unused]] const Image<float>& image,
                  [[maybe_unused]] const gel::Options& settings) {
#ifdef BIOKERN_WITH_CUDA
  const cuda::Resident<float> pixels(gpu_of(context), image);
  const ImageView<const float> view(pixels.data(), image.shape(), {}, Memory::device);
  table.add(name + ", device-resident", measure([&] { static_cast<void>(gel::detect(context, view, settings)); }),
            {.floor_seconds = least_bytes(image) / kDeviceBytesPerSecond, .remark = "polarity and spot sigma given"});
#endif
}

void add_rows(Comparison& table, const std::string& mode, const Image<float>& image, const gel::Options& options,
              bool with_reference) {
  Context checker({Backend::cpu});
  const gel::Result expected = gel::detect(checker, image, options);
  for (auto& contender : contenders(with_reference)) {
    const std::string name = mode + ", " + contender.name;
    gel::Result result;
    const Measurement time = measure([&] { result = gel::detect(contender.context, image, options); });
    require(result.labels == expected.labels, name);
    require(std::ranges::equal(result.spots, expected.spots, {}, &gel::Spot::volume, &gel::Spot::volume),
            name + ", volumes");
    table.add(
        name, time,
        {.floor_seconds = least_bytes(image) / contender.bytes_per_second(),
         .remark = contender.is_gpu() ? fmt::format("host to host; {:.0f}x the paper", kPapersGpuSeconds / time.seconds)
                                      : fmt::format("{} spots", result.spots.size())});
    if (contender.is_gpu()) add_resident(table, name, contender.context, image, expected.settings);
  }
}

/// Times the same steps in Python, and checks that they outline the same pixels.
void add_peer(Comparison& table, Context& context, const Image<float>& image) {
  const gel::Result ours = gel::detect(context, image, {.method = Method::paper});
  const auto time = measure_python(
      "gel/skimage_peer.py", {scratch("gel.tif"), fmt::format("{}", *ours.settings.spot_sigma), scratch("labels.npy")});
  if (!time) return;
  const Image<float> theirs = io::to_grey(context, io::read(context, scratch("labels.npy")));
  double shared = 0;
  double both = 0;
  for (Index i = 0; i < theirs.size(); ++i) {
    shared += theirs[i] > 0 && ours.labels[i] > 0 ? 1 : 0;
    both += (theirs[i] > 0 ? 1 : 0) + (ours.labels[i] > 0 ? 1 : 0);
  }
  require(2 * shared / both > 0.9, "the peer's outlines");
  table.add("SciPy and scikit-image", *time,
            {.remark = fmt::format("spot sigma given; Dice {:.3f} with ours", 2 * shared / both)});
}

const Benchmark detect("detect", [] {
  const Image<float> image = simulate::gel({.size = 2048}).image;
  Context context({Backend::cpu});
  io::write(context, scratch("gel.tif"), io::to_scalar(context, io::as_array(image), io::Scalar::u16));
  Comparison table("2048x2048 gel with 2,000 spots");
  add_peer(table, context, image);
  add_rows(table, "paper", image, {.method = Method::paper}, true);
  add_rows(table, "default without fits", image, {.fit = false}, false);
  add_rows(table, "default", image, {}, false);
  table.add("whole command, --no-report", measure_command({executable(), "gel", "detect", scratch("gel.tif"),
                                                           "--no-report", "-o", scratch("spots")}));
});

const Benchmark sizes("sizes", [] {
  // Tiles of one gel, so that every size has the same density of spots.
  constexpr Index kTile = 512;
  const Image<float> tile = simulate::gel({.size = kTile}).image;
  Comparison table("The default method; each size has four times the pixels of the one before");
  for (Index size = kTile; size <= 8192; size *= 2) {
    Image<float> image({size, size});
    for (Index i = 0; i < image.size(); i += kTile) std::copy_n(tile.row(i / size % kTile), kTile, &image[i]);
    auto all = contenders(false);
    const Measurement time =
        measure([&] { static_cast<void>(gel::detect(all.back().context, image, {.spot_sigma = 5.F})); });
    table.add(fmt::format("{0}x{0}, {1}", size, all.back().name), time,
              {.remark = fmt::format("{:.1f} ns and {:.0f} bytes a pixel", 1e9 * time.seconds / image.size(),
                                     time.peak_bytes / image.size())});
  }
});

}  // namespace
}  // namespace biokern::bench
