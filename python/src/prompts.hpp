// Tumour prompts as the nested tuples that `biokern.tumor` makes of them.
#pragma once

#include "biokern/tumor.hpp"
#include "python/src/values.hpp"

namespace biokern::python {

/// Whether it marks the object, and its runs as z, y, x and length.
using StrokeTuple = std::pair<bool, std::vector<std::tuple<Index, Index, Index, Index>>>;
/// The box as text, the strokes and the corrections.
using PromptTuple = std::tuple<std::optional<std::string>, std::vector<StrokeTuple>, std::vector<StrokeTuple>>;

/// `convert` of each item.
template <class From, class To>
[[nodiscard]] std::vector<To> each(const std::vector<From>& items, To (*convert)(const From&)) {
  std::vector<To> result(items.size());
  std::ranges::transform(items, result.begin(), convert);
  return result;
}

[[nodiscard]] inline tumor::Stroke stroke_of(const StrokeTuple& tuple) {
  tumor::Stroke stroke{tuple.first ? tumor::Seed::object : tumor::Seed::background};
  for (const auto& [z, y, x, length] : tuple.second) stroke.runs.push_back({x, y, z, length});
  return stroke;
}

[[nodiscard]] inline StrokeTuple stroke_tuple(const tumor::Stroke& stroke) {
  StrokeTuple tuple{stroke.label == tumor::Seed::object, {}};
  for (const auto& [x, y, z, length] : stroke.runs) tuple.second.emplace_back(z, y, x, length);
  return tuple;
}

[[nodiscard]] inline tumor::Prompt prompt_of(const PromptTuple& tuple) {
  const auto& [box, strokes, corrections] = tuple;
  return {box ? std::optional(parse_box(*box)) : std::nullopt, each(strokes, stroke_of), each(corrections, stroke_of)};
}

[[nodiscard]] inline PromptTuple prompt_tuple(const tumor::Prompt& prompt) {
  return {prompt.box ? std::optional(to_string(*prompt.box)) : std::nullopt, each(prompt.strokes, stroke_tuple),
          each(prompt.corrections, stroke_tuple)};
}

}  // namespace biokern::python
