// Tumour prompts as the nested tuples that `biokern.tumor` makes of them.
#pragma once

#include "biokern/io/tumor.hpp"
#include "python/src/keywords.hpp"

namespace biokern::python {

/// "object" or "background", and its runs as z, y, x and length.
using StrokeTuple = std::pair<std::string, std::vector<std::tuple<Index, Index, Index, Index>>>;
/// The box or None, the strokes and the corrections.
using PromptTuple = std::tuple<nb::any, std::vector<StrokeTuple>, std::vector<StrokeTuple>>;

/// `convert` of each item.
template <class From, class To>
[[nodiscard]] std::vector<To> each(const std::vector<From>& items, To (*convert)(const From&)) {
  std::vector<To> result(items.size());
  std::ranges::transform(items, result.begin(), convert);
  return result;
}

[[nodiscard]] inline tumor::Stroke stroke_of(const StrokeTuple& tuple) {
  tumor::Stroke stroke{io::parse_label(tuple.first)};
  for (const auto& [z, y, x, length] : tuple.second) stroke.runs.push_back({x, y, z, length});
  return stroke;
}

[[nodiscard]] inline StrokeTuple stroke_tuple(const tumor::Stroke& stroke) {
  StrokeTuple tuple{io::to_string(stroke.label), {}};
  for (const auto& [x, y, z, length] : stroke.runs) tuple.second.emplace_back(z, y, x, length);
  return tuple;
}

/// On an image of the shape `grid`, from a sequence of `biokern.tumor.Prompt`s.
[[nodiscard]] inline std::vector<tumor::Prompt> prompts_of(nb::handle lesions, Shape grid) {
  const auto strokes_in = [](nb::handle lesion, const char* name) {
    return each(field<std::vector<StrokeTuple>>(lesion, name), stroke_of);
  };
  std::vector<tumor::Prompt> prompts;
  for (const nb::handle lesion : lesions) {
    prompts.push_back({value_of<std::optional<Box>>("box", lesion.attr("box"), grid), strokes_in(lesion, "strokes"),
                       strokes_in(lesion, "corrections")});
  }
  return prompts;
}

[[nodiscard]] inline PromptTuple prompt_tuple(const tumor::Prompt& prompt) {
  return {prompt.box ? slices_of(*prompt.box) : to_python(nb::none()), each(prompt.strokes, stroke_tuple),
          each(prompt.corrections, stroke_tuple)};
}

}  // namespace biokern::python
