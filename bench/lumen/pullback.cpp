// Whole pullbacks of the paper's size.
#include "biokern/simulate/pullback.hpp"

#include <fmt/core.h>

#include "biokern/io.hpp"
#include "biokern/lumen.hpp"
#include "harness/bench.hpp"
#include "harness/place.hpp"

namespace biokern::bench {
namespace {

const Image<std::uint8_t>& phantom() {
  static const Image<std::uint8_t> frames = [] {
    Context context({Backend::cpu});
    return simulate::pullback(context, {.frames = 271, .blood = 0.2, .branches = 2}).frames;
  }();
  return frames;
}

template <class Pixel>
void add_rows(Comparison& table, ImageView<const Pixel> frames, const lumen::Options& options, bool with_reference) {
  Context cpu({Backend::cpu});
  const lumen::Result expected = lumen::segment(cpu, frames, options);
  for (Contender& contender : contenders(with_reference)) {
    const auto time = [&](const std::string& name, ImageView<const Pixel> input, double bytes_per_second) {
      lumen::Result result;
      const Measurement taken = measure([&] { result = lumen::segment(contender.context, input, options); });
      require(result.radii_mm == expected.radii_mm, name);
      table.add(name, taken,
                {.floor_seconds = static_cast<double>(frames.shape.size()) * sizeof(Pixel) / bytes_per_second});
    };
    if (!contender.is_gpu()) {
      time(contender.name, frames, contender.bytes_per_second());
      continue;
    }
    time("cuda, from ordinary memory", frames, kBusBytesPerSecond);
    time("cuda, from pinned memory", placed_in(Memory::pinned, contender.context, frames), kBusBytesPerSecond);
    time("cuda, frames on the GPU", placed_in(Memory::device, contender.context, frames), kDeviceBytesPerSecond);
  }
}

template <class Pixel>
void add_peer(Comparison& table, const Image<Pixel>& frames) {
  if (const auto all = contenders(false); all.empty() || all.front().is_gpu()) return;
  Context context({Backend::cpu});
  const lumen::Result ours = lumen::segment(context, frames.view());
  io::write(context, scratch("frames.npy"), io::as_array(frames));
  const auto taken = measure_python(
      "lumen/pipeline.py",
      {scratch("frames.npy"), fmt::format("{}", phantom().spacing_mm.x.value_or(0)), scratch("areas.npy")});
  if (!taken) return;
  const Image<double> areas = io::read(context, scratch("areas.npy")).image<double>();
  Index close = 0;
  for (Index i = 0; i < areas.size(); ++i) close += std::abs(areas[i] / ours.frames[i].area_mm2 - 1) < 0.02 ? 1 : 0;
  require(close * 100 >= areas.size() * 95, "the peer's areas");
  table.add("OpenCV, SciPy and Numba", *taken);
}

void paper() {
  Comparison table("The paper's method, 271 grey frames of 704x704");
  add_rows(table, phantom().view(), {.method = Method::paper}, true);
}

void best() {
  Comparison grey("The default method, 271 grey frames of 704x704");
  add_peer(grey, phantom());
  add_rows(grey, phantom().view(), {}, false);
  Comparison colour("The default method, 271 sepia RGB frames of 704x704");
  const Image<Rgb> sepia = simulate::as_console_export(phantom());
  add_peer(colour, sepia);
  add_rows<Rgb>(colour, sepia, {}, false);
}

void stent() {
  Context context({Backend::cpu});
  const auto frames = simulate::pullback(context, {.frames = 271, .blood = 0.2, .struts = 10}).frames;
  for (const bool finds : {false, true}) {
    Comparison table(fmt::format("271 grey frames with a stent, {} --stent", finds ? "with" : "without"));
    add_rows<std::uint8_t>(table, frames, {.stent = finds}, false);
  }
}

void streaming() {
  const Shape shape = phantom().shape();
  const auto read = [&](Index frame, std::uint8_t* pixels) {
    std::copy_n(phantom().row(0, frame % shape.z), shape.x * shape.y, pixels);
  };
  for (const Index count : {shape.z, 10 * shape.z}) {
    Comparison table(fmt::format("{} frames, read on demand", count));
    const lumen::Pullback pullback({shape.x, shape.y, count}, 1, read, phantom().spacing_mm);
    for (Contender& contender : contenders(false)) {
      table.add(contender.name, measure([&] { static_cast<void>(lumen::segment(contender.context, pullback)); }));
    }
  }
  Context context({Backend::cpu});
  io::write(context, scratch("pullback.dcm"), io::as_array(phantom()));
  Comparison table("The whole command, 271 frames in a DICOM file");
  table.add("with its report", measure_command({executable(), "lumen", scratch("pullback.dcm"), "-o", scratch("out")}));
  table.add("--no-report",
            measure_command({executable(), "lumen", scratch("pullback.dcm"), "--no-report", "-o", scratch("out")}));
}

const Benchmark paper_benchmark("paper", paper);
const Benchmark default_benchmark("default", best);
const Benchmark stent_benchmark("stent", stent);
const Benchmark streaming_benchmark("streaming", streaming);

}  // namespace
}  // namespace biokern::bench
