// All the lesions of a scan in one mask.
#include "biokern/tumor.hpp"

#include "core/fail.hpp"
#include "tumor/hints.hpp"
#include "tumor/measure.hpp"
#include "tumor/transfer.hpp"

namespace biokern::tumor {
namespace {

/// Writes `number` where the lesion is, and takes from the lesion the voxels that have one. Returns how many those are.
Index claim(ImageView<std::uint8_t> labels, Image<std::uint8_t>& mask, std::uint8_t number) {
  Index taken = 0;
  for (Index z = 0; z < labels.shape.z; ++z) {
    for (Index y = 0; y < labels.shape.y; ++y) {
      std::uint8_t* own = mask.row(y, z);
      std::uint8_t* all = labels.row(y, z);
      for (Index x = 0, width = labels.shape.x; x < width; ++x) {
        const std::uint8_t kept = all[x] == 0 ? own[x] : 0;
        taken += own[x] - kept;
        all[x] += kept * number;
        own[x] = kept;
      }
    }
  }
  return taken;
}

void warn_of_stray_seeds(Context& context, std::span<const Prompt> prompts) {
  const auto inside = [&](const PixelRun& run) {
    return std::ranges::any_of(prompts,
                               [&](const Prompt& p) { return !p.box || clip(run, *p.box).length == run.length; });
  };
  for (const Prompt& prompt : prompts) {
    for (const auto* strokes : {&prompt.strokes, &prompt.corrections}) {
      for (const Stroke& stroke : *strokes) {
        if (stroke.label == Seed::background || std::ranges::all_of(stroke.runs, inside)) continue;
        context.warn("object seeds outside the box were ignored");
      }
    }
  }
}

}  // namespace

Result segment(Context& context, ImageView<const float> image, std::span<const Prompt> prompts,
               const Options& options) {
  if (prompts.empty() || prompts.size() > 255) refuse("there are {} lesions; give 1 to 255", prompts.size());
  Result result{Image<std::uint8_t>(context, image.shape), {}, {}};
  std::ranges::fill(result.mask, std::uint8_t{0});
  for (const Prompt& prompt : prompts) {
    context.progress("lesions", static_cast<double>(result.lesions.size()) / static_cast<double>(prompts.size()));
    const Session session(context, image, prompt, options);
    const Lesion& found = session.lesion();
    Lesion& lesion = result.lesions.emplace_back(
        Lesion{found.box, Image<std::uint8_t>::copy_of(found.mask), found.measurements, found.settings});
    const auto number = static_cast<std::uint8_t>(result.lesions.size());
    if (const Index taken = claim(result.mask.view().crop(lesion.box), lesion.mask, number); taken > 0) {
      context.warn(fmt::format("{} voxels of lesion {} stay with an earlier lesion", taken, number));
      lesion.measurements = measure(copy_to(context, image.crop(lesion.box), Memory::host), lesion.mask, lesion.box);
    }
    if (lesion.box.z.size() > 1 && (!image.spacing_mm.x || !image.spacing_mm.z)) {
      context.warn(
          "the spacing is unknown, so slices were smoothed as if one pixel apart; give spacing for x, y and z");
    }
  }
  warn_of_stray_seeds(context, prompts);
  result.settings = result.lesions.front().settings;
  result.mask.spacing_mm = image.spacing_mm;
  if (image.memory == Memory::device) result.mask = copy_to<std::uint8_t>(context, result.mask, Memory::device);
  return result;
}

Result segment(Context& context, ImageView<const float> image, ImageView<const Seed> seeds, std::optional<Box> box,
               const Options& options) {
  require_same_shape(seeds.shape, "seeds", image.shape, "image");
  return segment(context, image, std::array{Prompt{box, strokes_of(context, seeds), {}}}, options);
}

}  // namespace biokern::tumor
