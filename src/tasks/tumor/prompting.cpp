#include "tasks/tumor/prompting.hpp"

#include "biokern/core/option_value.hpp"
#include "tasks/run.hpp"

namespace biokern::tasks {
namespace {

bool lies_in(const tumor::Stroke& stroke, const std::optional<Box>& box) {
  return box &&
         std::ranges::any_of(stroke.runs, [&](const tumor::PixelRun& run) { return clip(run, *box).length > 0; });
}

void add_marks(io::PromptFile& prompt, const Marks& marks, std::vector<tumor::Stroke> painted,
               const tumor::Scan& scan) {
  for (const auto& [label, lines] : {std::pair{tumor::Seed::object, &marks.object_lines},
                                     std::pair{tumor::Seed::background, &marks.background_lines}}) {
    for (const Line& line : *lines)
      painted.push_back(tumor::draw_stroke(prompt.shape, label, line, marks.stroke_width));
  }
  std::vector<tumor::Prompt>& lesions = prompt.lesions;
  const std::size_t stored = lesions.size();
  for (const Box& box : marks.boxes) lesions.push_back({box, {}, {}});
  for (const Line& ends : marks.diameters) {
    if (ends.size() != 2) refuse("the diameter '{}' has {} points; it needs 2", to_notation(ends), ends.size());
    lesions.push_back(tumor::prompt_from_diameter(prompt.shape, prompt.spacing_mm, ends[0], ends[1]));
  }
  add_placed(lesions, stored, marks.placed, scan);
  if (lesions.empty()) lesions.emplace_back();
  for (const tumor::Stroke& stroke : painted) {
    // An object stroke in one lesion's box says nothing of the others.
    const bool is_taken = stroke.label == tumor::Seed::object &&
                          std::ranges::any_of(lesions, [&](const tumor::Prompt& p) { return lies_in(stroke, p.box); });
    for (std::size_t i = 0; i < lesions.size(); ++i) {
      tumor::Prompt& lesion = lesions[i];
      // Where one of several clicks has no box yet, it must not be stretched to a stroke that may be another's.
      const bool corrects = i < stored || (!lesion.box && lesions.size() > 1);
      if (corrects || !is_taken || lies_in(stroke, lesion.box))
        (corrects ? lesion.corrections : lesion.strokes).push_back(stroke);
    }
  }
}

std::vector<tumor::Stroke> read_strokes(Run& run, const Marks& marks, const LabelGrid& grid) {
  const Source& seeds = marks.seeds;
  auto outlined = outlined_seeds(run.context, seeds, grid, marks.seeds_label);
  if (marks.seeds_label && !outlined) refuse("--seeds-label is for a DICOM segmentation or structure set");
  const Loaded<std::uint8_t> labels =
      outlined ? std::move(*outlined) : seeds.labels(run.context, grid.header, grid.resample);
  run.add_input("seeds", seeds, &labels.header);
  const ImageView<const std::uint8_t>& view = labels.pixels;
  try {
    return tumor::strokes_of(run.context,
                             {reinterpret_cast<const tumor::Seed*>(view.data), view.shape, {}, view.memory});
  } catch (const InvalidInput& error) {
    io::refuse_file(seeds.name(), "{}", error.message());
  }
}

}  // namespace

OptionList describe(Marks& marks) {
  return OptionList{
             option("box", marks.boxes, "Around a lesion, as in x=120:180,y=200:260,z=40:55; repeat for more lesions"),
             option("seeds", marks.seeds.path, "Strokes as an image on the same grid: 1 object, 2 background"),
             option("seeds-label", marks.seeds_label,
                    "The object's segment, if the seeds are a DICOM segmentation or structure set", at_least(0)),
             option("stroke", marks.object_lines,
                    "A line inside a lesion, as in x=140,y=225,z=47/x=160,y=235; may repeat"),
             option("background", marks.background_lines, "A line outside the lesions; may repeat"),
             option("stroke-width", marks.stroke_width, "Width of those lines in pixels", between(1, 200)),
             option("diameter", marks.diameters,
                    "A lesion's longest diameter, as a line, in place of a box and a stroke"),
             option("prompt", marks.prompt, "A prompt.json to replay; strokes given beside it are corrections"),
         } +
         describe(marks.placed);
}

OptionList Prompting::describe_positionals() {
  return {option("image", image.path, "A CT, MR, PET or ultrasound volume, or one slice").required()};
}

OptionList Prompting::describe_flags() {
  const Option channel = option("channel", channel_paths_,
                                "A further sequence, or PET beside CT, in the same patient coordinates; may repeat");
  return describe(marks) + describe(options) + OptionList{channel} + describe(reading) +
         OptionList{io::nesting_option(max_nesting_)};
}

void Prompting::read(Run& run) {
  series.assign(1, {});
  scan = read_with_series(image, reading, series[0], [&] { return image.grey_with_holes(run.context, reading); });
  // The spacing comes from the flag, or else the prompt, or else the image.
  Spacing& spacing_mm = scan.header.geometry.spacing_mm;
  // The prompt is not guarded as an input: a correction may go back into the folder that it came from.
  if (!marks.prompt.empty()) stored = io::read_prompt(marks.prompt, reading.spacing_mm, max_nesting_, spacing_mm);
  scan.pixels.spacing_mm = spacing_mm = reading.spacing_mm.or_else(stored.spacing_mm).or_else(spacing_mm);
  run.add_input("image", image, &scan.header);
  if (stored.shape.size() > 0 && stored.shape != scan.pixels.shape) {
    io::refuse_file(marks.prompt.empty() ? "the prompt" : marks.prompt, "was made for a {} image, but this one is {}",
                    to_string(stored.shape), to_string(scan.pixels.shape));
  }
  std::vector<Source> sources(channel_paths_.size());
  for (std::size_t i = 0; i < sources.size(); ++i) sources[i].path = channel_paths_[i];
  sources.insert(sources.end(), channel_arrays.begin(), channel_arrays.end());
  channels.clear();
  for (const Source& source : sources) {
    const io::ReadOptions plain{.resample = reading.resample, .max_pixels = reading.max_pixels};
    channels.push_back(
        read_with_series(source, plain, series.emplace_back(), [&] { return source.grey(run.context, plain); }));
    run.add_input("channel", source, &channels.back().header);
  }
  if (!marks.seeds.empty()) painted_ = read_strokes(run, marks, {scan.header, reading.resample, series[0]});
}

tumor::Scan Prompting::placed_scan() const {
  tumor::Scan all(scan.pixels, scan.header.geometry.placement);
  for (const Loaded<float>& channel : channels)
    all.channels.emplace_back(channel.pixels, channel.header.geometry.placement);
  return all;
}

tumor::Options Prompting::chosen_options(tumor::Options base) {
  for (const Option& setting : describe(base)) {
    if (const Option* flag = find_option(flags(), setting.name); flag->is_given) setting.set(flag->read());
  }
  if (!base.padding) base.padding = scan.header.padding;
  return base;
}

void Prompting::gather(Context& context, const io::PromptFile& earlier) {
  prompt = {scan.pixels.shape, scan.pixels.spacing_mm, chosen_options(earlier.options), earlier.lesions,
            std::ssize(channels)};
  if (earlier.channels > prompt.channels) {
    context.warn({"channels_missing", "channel",
                  say("the prompt was made with {} further channels, so its masks will differ; give --channel again",
                      earlier.channels)});
  }
  add_marks(prompt, marks, painted_, placed_scan());
  for (const tumor::Prompt& lesion : prompt.lesions)
    require_numbers(scan, lesion.box.value_or(Box::whole(prompt.shape)));
}

}  // namespace biokern::tasks
