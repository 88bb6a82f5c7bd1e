#include "tasks/tumor/truth.hpp"

#include "core/host_copy.hpp"

namespace biokern::tasks {

OptionList describe(Truth& truth) {
  return {option("truth", truth.source.path, "A mask to compare with: Dice, overlap rate and surface distances"),
          option("truth-label", truth.label, "The tumour's label or segment there; otherwise every label but 0",
                 between(1, 255))};
}

Loaded<std::uint8_t> Truth::read(Context& context, const LabelGrid& grid) const {
  auto outlined = outlined_truth(context, source, grid, label);
  Loaded<std::uint8_t> truth = outlined ? std::move(*outlined) : source.labels(context, grid.header, grid.resample);
  // A copy, since the labels may be the caller's own.
  Image<std::uint8_t>& mask = truth.storage = host_copy(context, truth.pixels);
  mask.spacing_mm = grid.header.geometry.spacing_mm;
  truth.pixels = mask;
  const std::uint8_t highest = mask.size() > 0 ? std::ranges::max(mask) : 0;
  if (!label && std::ranges::any_of(mask, [&](int value) { return value != 0 && value != highest; })) {
    context.warn({"several_truth_labels", "truth-label",
                  say("the truth has several labels, and all were taken as tumour; choose one with --truth-label")});
  }
  for (std::uint8_t& value : mask) value = (label ? value == *label : value != 0) ? 1 : 0;
  if (std::ranges::find(mask, 1) == mask.end())
    io::refuse_file(source.name(), "marks no tumour; check the file and --truth-label");
  return truth;
}

io::Json summary_of(const tumor::Agreement& agreement) {
  const std::string unit = agreement.in_mm ? "_mm" : "";
  return {{"dice", agreement.dice},
          {"overlap", agreement.overlap},
          {"mean_surface_distance" + unit, agreement.mean_distance},
          {"surface_distance_95" + unit, agreement.distance_95},
          {"hausdorff_distance" + unit, agreement.hausdorff}};
}

}  // namespace biokern::tasks
