// All the lesions of a scan in one mask.
#include "biokern/tumor.hpp"

#include <cstring>

#include "core/fail.hpp"
#include "core/host_copy.hpp"
#include "ops/paint.hpp"
#include "tumor/measure.hpp"

namespace biokern::tumor {
namespace {

/// Takes from `lesion` the voxels that `earlier` has. Returns how many those are.
Index yield_to(const Lesion& earlier, Lesion& lesion) {
  const auto common = [](Range a, Range b) { return Range{std::max(a.begin, b.begin), std::min(a.end, b.end)}; };
  const Box& a = earlier.box;
  const Box& b = lesion.box;
  const Box both{common(a.x, b.x), common(a.y, b.y), common(a.z, b.z)};
  Index taken = 0;
  for (Index z = both.z.begin; z < both.z.end; ++z) {
    for (Index y = both.y.begin; y < both.y.end; ++y) {
      for (Index x = both.x.begin; x < both.x.end; ++x) {
        if (earlier.mask(x - a.x.begin, y - a.y.begin, z - a.z.begin) != 0) {
          taken += std::exchange(lesion.mask(x - b.x.begin, y - b.y.begin, z - b.z.begin), 0);
        }
      }
    }
  }
  return taken;
}

}  // namespace

void warn_of_stray_seeds(Context& context, std::span<const Prompt> prompts) {
  const auto inside = [&](const PixelRun& run) {
    return std::ranges::any_of(prompts,
                               [&](const Prompt& p) { return !p.box || clip(run, *p.box).length == run.length; });
  };
  for (const Prompt& prompt : prompts) {
    for (const auto* strokes : {&prompt.strokes, &prompt.corrections}) {
      for (const Stroke& stroke : *strokes) {
        if (stroke.label == Seed::background || std::ranges::all_of(stroke.runs, inside)) continue;
        context.warn({"seeds_outside_box", "box", say("object seeds outside the box were ignored")});
      }
    }
  }
}

Image<std::uint8_t> mask_of(Context& context, std::span<const Lesion> lesions, Shape shape, Memory memory) {
  std::vector<ops::LabelRun> runs;
  std::uint8_t number = 0;
  for (const Lesion& lesion : lesions) {
    ++number;
    const Box& box = lesion.box;
    for (Index row = 0; row < box.y.size() * box.z.size(); ++row) {
      const Index first =
          ((box.z.begin + row / box.y.size()) * shape.y + box.y.begin + row % box.y.size()) * shape.x + box.x.begin;
      const std::uint8_t* begin = lesion.mask.row(row);
      const std::uint8_t* end = begin + box.x.size();
      const auto find = [end](const std::uint8_t* from, int value) {
        const void* at = std::memchr(from, value, end - from);
        return at != nullptr ? static_cast<const std::uint8_t*>(at) : end;
      };
      for (const auto* from = find(begin, 1); from != end;) {
        const auto* to = find(from, 0);
        runs.push_back({first + (from - begin), static_cast<std::int32_t>(to - from), number});
        from = find(to, 1);
      }
    }
  }
  return ops::paint(context, shape, runs, memory);
}

Result segment(Context& context, const Scan& scan, std::span<const Prompt> prompts, const Options& options) {
  const ImageView<const float>& image = scan.pixels;
  if (prompts.empty() || prompts.size() > 255) refuse("there are {} lesions; give 1 to 255", prompts.size());
  Result result;
  std::vector<Prompt> boxed;
  for (const Prompt& prompt : prompts) {
    context.progress("lesions", static_cast<double>(result.lesions.size()) / static_cast<double>(prompts.size()));
    Lesion& lesion = result.lesions.emplace_back(Session(context, scan, prompt, options).lesion().copy());
    boxed.emplace_back(prompt).box = lesion.box;
    const std::size_t number = result.lesions.size();
    Index taken = 0;
    for (const Lesion& earlier : std::span(result.lesions).first(number - 1)) taken += yield_to(earlier, lesion);
    if (taken > 0) {
      context.warn({"lesions_overlap", "", say("{} voxels of lesion {} stay with an earlier lesion", taken, number)});
      lesion.measurements =
          measure(context, host_copy(context, image.crop(lesion.box)), lesion.mask, lesion.box, scan.placement);
    }
  }
  warn_of_stray_seeds(context, boxed);
  result.settings = result.lesions.front().settings;
  result.mask =
      mask_of(context, result.lesions, image.shape, image.memory == Memory::device ? Memory::device : Memory::host);
  result.mask.spacing_mm = image.spacing_mm;
  return result;
}

Result segment(Context& context, const Scan& scan, ImageView<const Seed> seeds, std::optional<Box> box,
               const Options& options) {
  require_same_shape(seeds.shape, "seeds", scan.pixels.shape, "image");
  return segment(context, scan, std::array{Prompt{box, strokes_of(context, seeds), {}}}, options);
}

}  // namespace biokern::tumor
