// From pixels to mask: the paper's workload, the default method, corrections, and the whole command.
#include <fmt/core.h>

#include <chrono>

#include "biokern/simulate/ct.hpp"
#include "harness/bench.hpp"
#include "harness/place.hpp"
#include "tumor/scans.hpp"

namespace biokern::bench {
namespace {

void time_segment(const std::string& title, ImageView<const float> image, const tumor::Prompt& prompt,
                  const tumor::Options& options, bool with_reference = true) {
  Comparison table(fmt::format("{}, box {}", title, to_string(prompt.box->shape())));
  const auto voxels = static_cast<double>(prompt.box->shape().size());
  Image<std::uint8_t> first;
  for (Contender& contender : contenders(with_reference)) {
    tumor::Result result;
    const auto time = [&](ImageView<const float> input) {
      return measure([&] { result = tumor::segment(contender.context, input, std::span(&prompt, 1), options); });
    };
    const Measurement timing = time(image);
    if (first.size() == 0) first = Image<std::uint8_t>::copy_of(result.mask);
    require(result.mask == first, contender.name);
    // A pixel and a hint go in, and a label comes out.
    table.add(contender.name, timing, {.floor_seconds = 6 * voxels / contender.bytes_per_second()});
    if (!contender.is_gpu()) continue;
    const Image<float> resident = placed_in(Memory::device, contender.context, image);
    table.add("cuda, resident", time(resident), {.floor_seconds = 5 * voxels / kDeviceBytesPerSecond});
    table.add("cuda, up to the measurements, without a mask of the whole scan",
              measure([&] { const tumor::Session session(contender.context, image, prompt, options); }));
  }
}

const Benchmark paper("paper", [] {
  Scan scan = liver_ct();
  if (scan.image.size() == 0) {
    Context context({Backend::cpu});
    simulate::CtPhantom phantom = simulate::ct(context, {.size = 512, .slices = 1});
    scan = {std::move(phantom.image), phantom.prompt.strokes.front(), *phantom.prompt.box};
  }
  const Image<float> slice = Image<float>::copy_of(scan.image.view().slices(scan.flat(scan.box).z));
  for (tumor::PixelRun& run : scan.stroke.runs) run.z = 0;
  for (const Box& box : {Box::whole(slice.shape()), scan.box}) {
    time_segment("Paper mode on a 512x512 CT slice", slice, scan.prompt(scan.flat(box)), {.method = Method::paper});
  }
});

const Benchmark whole("segment", [] {
  const Scan scan = liver_ct();
  if (scan.image.size() == 0) return;
  time_segment("The default method on a 512x512x44 CT", scan.image, scan.prompt(scan.box), {});
  Comparison table("The whole command on that DICOM series");
  std::vector<std::string> words{executable(),        "tumor",    real_data("tumor/ircad-17/ct"), "--box",
                                 to_string(scan.box), "--stroke", "x=252,y=172,z=20/x=308,y=169", "-o",
                                 scratch("result")};
  table.add("with the report", measure_command(words));
  words.emplace_back("--no-report");
  table.add("without it", measure_command(words));
});

const Benchmark correction("correction", [] {
  const Scan scan = liver_ct();
  if (scan.image.size() == 0) return;
  const auto line = [&](tumor::Seed label, tumor::SlicePoint from, tumor::SlicePoint to) {
    return tumor::draw_stroke(scan.image.shape(), label, std::array{from, to});
  };
  // One adds the tumour's pale end, and one takes liver away.
  const std::array strokes{line(tumor::Seed::object, {322, 166, 20}, {334, 168, 20}),
                           line(tumor::Seed::background, {275, 146, 10}, {300, 148, 10})};
  for (const Method method : {Method::best, Method::paper}) {
    Comparison table(fmt::format("A corrective stroke in the 125x85x34 box, {} method",
                                 method == Method::best ? "default" : "paper"));
    for (Contender& contender : contenders(false)) {
      const tumor::Options options{.method = method};
      tumor::Prompt corrected = scan.prompt(scan.box);
      Measurement scratch_time;
      Measurement warm_time;
      for (const tumor::Stroke& stroke : strokes) {
        std::optional<tumor::Session> replayed;
        std::vector<double> seconds;
        const tumor::Prompt before = corrected;
        corrected.corrections.push_back(stroke);
        scratch_time.seconds +=
            measure([&] { replayed.emplace(contender.context, scan.image, corrected, options); }).seconds / 2;
        // A new session for each trial: undoing would leave the flow that the stroke needs.
        for (int trial = 0; trial < 7; ++trial) {
          tumor::Session session(contender.context, scan.image, before, options);
          const auto start = std::chrono::steady_clock::now();
          session.correct(stroke);
          seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
          require(session.lesion().mask == replayed->lesion().mask, contender.name);
        }
        std::ranges::sort(seconds);
        warm_time.seconds += seconds[3] / 2;
      }
      table.add(contender.name + ", from scratch", scratch_time);
      table.add(contender.name + ", from the flow", warm_time, {.versus = contender.name + ", from scratch"});
    }
  }
});

}  // namespace
}  // namespace biokern::bench
