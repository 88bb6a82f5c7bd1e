#include "tasks/strain/frames.hpp"

#include "core/host_copy.hpp"

namespace biokern::tasks {
namespace {

Frames owning(io::RfFrames rf) {
  const ImageView<const float> pixels = rf.frames;
  return {pixels, std::move(rf)};
}

}  // namespace

Frames read_frames(Context& context, const Source& source, const io::RfReadOptions& options,
                   std::optional<double> sampling_rate_hz) {
  if (!source.array) return owning(io::read_rf(context, source.path, options, sampling_rate_hz));
  const io::Header& header = *source.array;
  if (!sampling_rate_hz) sampling_rate_hz = header.sampling_rate_hz;
  const auto* view = std::get_if<ImageView<const float>>(&source.in_place);
  const bool is_plain = header.format.empty() || header.format == "RF";
  if (view && is_plain && options.axes.empty() && !options.demodulation_hz)
    return {*view, {.sampling_rate_hz = sampling_rate_hz}};
  return owning(io::to_rf(context, source.read(context), options, sampling_rate_hz));
}

std::vector<Frames> read_frames(Context& context, std::span<const Source> sources, const io::RfReadOptions& options,
                                std::optional<double> sampling_rate_hz) {
  if (sources.empty()) refuse("no file of RF frames was given");
  std::vector<Frames> parts;
  // Which of them states the rate. Plain values in memory may leave it to the others.
  std::optional<std::size_t> timed;
  for (const Source& source : sources) {
    Frames& part = parts.emplace_back(read_frames(context, source, options, sampling_rate_hz));
    const Shape first = parts.front().pixels.shape;
    if (const Shape own = part.pixels.shape; own.x != first.x || own.y != first.y) {
      io::refuse_file(source.name(),
                      "has {} samples and {} lines but {} has {} and {}; all frames must have the same shape", own.y,
                      own.x, sources.front().name().string(), first.y, first.x);
    }
    part.pixels.spacing_mm = parts.front().pixels.spacing_mm;
    if (source.array && !part.rf.sampling_rate_hz) continue;
    if (!timed) timed = parts.size() - 1;
    if (part.rf.sampling_rate_hz != parts[*timed].rf.sampling_rate_hz) {
      io::refuse_file(source.name(), "was not sampled at the rate of {}; check the files, or give --sampling-rate",
                      sources[*timed].name().string());
    }
  }
  for (Frames& part : parts) part.rf.sampling_rate_hz = parts[timed.value_or(0)].rf.sampling_rate_hz;
  return parts;
}

Frames join(Context& context, std::vector<Frames> parts) {
  if (parts.size() == 1) return std::move(parts.front());
  const Frames& first = parts.front();
  Shape shape{first.pixels.shape.x, first.pixels.shape.y, 0};
  for (const Frames& part : parts) shape.z += part.pixels.shape.z;
  io::RfFrames all{Image<float>(context, shape), first.rf.sampling_rate_hz, first.rf.axes};
  all.frames.spacing_mm = first.pixels.spacing_mm;
  float* next = all.frames.data();
  for (Frames& part : parts) {
    if (part.rf.frames.size() == 0) part.rf.frames = host_copy(context, part.pixels);
    next = std::ranges::copy(part.rf.frames, next).out;
  }
  return owning(std::move(all));
}

}  // namespace biokern::tasks
