#include "tasks/strain/frames.hpp"

#include "core/host_copy.hpp"
#include "io/strain/scan.hpp"

namespace biokern::tasks {
namespace {

Frames owning(io::RfFrames rf) {
  const ImageView<const float> pixels = rf.frames;
  return {pixels, std::move(rf)};
}

const ImageView<const float>* plain_pixels(const Source& source, const io::RfReadOptions& options) {
  const bool is_plain = source.array && (source.array->format.empty() || source.array->format == "RF");
  const bool is_unread = options.axes.empty() && !options.demodulation_hz && options.iq == strain::IqForm::automatic;
  return is_plain && is_unread ? std::get_if<ImageView<const float>>(&source.in_place) : nullptr;
}

/// Each with its source. A file may give several.
std::vector<std::pair<Frames, const Source*>> read_parts(Context& context, std::span<const Source> sources,
                                                         const io::RfReadOptions& options,
                                                         std::optional<double> sampling_rate_hz) {
  std::vector<std::pair<Frames, const Source*>> parts;
  std::vector<io::Scan> scans;
  std::vector<std::size_t> places;
  for (const Source& source : sources) {
    const auto own_rate = source.array ? source.array->sampling_rate_hz : std::nullopt;
    if (const auto* pixels = plain_pixels(source, options)) {
      parts.emplace_back(Frames{*pixels, {.sampling_rate_hz = sampling_rate_hz ? sampling_rate_hz : own_rate}},
                         &source);
      continue;
    }
    for (io::Scan& scan : source.array ? io::alone({source.read(context), {.sampling_rate_hz = own_rate}})
                                       : io::read_scans(context, source.path, options)) {
      scans.push_back(std::move(scan));
      places.push_back(parts.size());
      parts.emplace_back(Frames{}, &source);
    }
  }
  std::vector<io::RfFrames> read = io::to_rf(context, std::move(scans), options, sampling_rate_hz);
  for (std::size_t i = 0; i < read.size(); ++i) parts[places[i]].first = owning(std::move(read[i]));
  return parts;
}

}  // namespace

std::vector<Frames> read_frames(Context& context, std::span<const Source> sources, const io::RfReadOptions& options,
                                std::optional<double> sampling_rate_hz) {
  if (sources.empty()) refuse("no file of RF frames was given");
  std::vector<Frames> parts;
  // Plain values in memory may leave the rate to the others.
  const Source* timed = nullptr;
  std::optional<double> rate_hz;
  for (auto& [frames, source] : read_parts(context, sources, options, sampling_rate_hz)) {
    Frames& part = parts.emplace_back(std::move(frames));
    const Frames& first = parts.front();
    if (const Shape own = part.pixels.shape; own.x != first.pixels.shape.x || own.y != first.pixels.shape.y) {
      io::refuse_file(source->name(),
                      "has {} samples and {} lines but {} has {} and {}; all frames must have the same shape", own.y,
                      own.x, sources.front().name().string(), first.pixels.shape.y, first.pixels.shape.x);
    }
    if (!source->array && (part.rf.sector_degrees != first.rf.sector_degrees || part.rf.apex_mm != first.rf.apex_mm))
      io::refuse_file(source->name(), "does not have the geometry of {}", sources.front().name().string());
    part.pixels.spacing_mm = first.pixels.spacing_mm;
    if (source->array && !part.rf.sampling_rate_hz) continue;
    if (!timed) std::tie(timed, rate_hz) = std::pair(source, part.rf.sampling_rate_hz);
    if (part.rf.sampling_rate_hz != rate_hz)
      io::refuse_file(source->name(), "was not sampled at the rate of {}; check the files, or give --sampling-rate",
                      timed->name().string());
  }
  for (Frames& part : parts) part.rf.sampling_rate_hz = rate_hz;
  return parts;
}

strain::Options with_facts_of(Context& context, const io::RfFrames& rf, strain::Options options) {
  options.sampling_rate_hz = rf.sampling_rate_hz;
  if (!options.sector_degrees) options.sector_degrees = rf.sector_degrees;
  if (!options.apex_mm) options.apex_mm = rf.apex_mm;
  if (rf.may_be_sector && !options.sector_degrees && !options.pitch_mm) {
    context.warn({"may_be_sector", "sector-angle",
                  say("the file suggests a convex or phased probe, but its lines were taken as parallel; give "
                      "--sector-angle and "
                      "--apex-distance, or the --pitch of a linear array")});
  }
  return options;
}

Frames join(Context& context, std::vector<Frames> parts) {
  if (parts.size() == 1) return std::move(parts.front());
  const Frames& first = parts.front();
  Shape shape{first.pixels.shape.x, first.pixels.shape.y, 0};
  for (const Frames& part : parts) shape.z += part.pixels.shape.z;
  Image<float> stack(context, shape);
  stack.spacing_mm = first.pixels.spacing_mm;
  float* next = stack.data();
  for (Frames& part : parts) {
    if (part.rf.frames.size() == 0) part.rf.frames = host_copy(context, part.pixels);
    next = std::ranges::copy(part.rf.frames, next).out;
  }
  parts.front().rf.frames = std::move(stack);
  return owning(std::move(parts.front().rf));
}

}  // namespace biokern::tasks
