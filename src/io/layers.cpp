#include "io/layers.hpp"

#include <set>

#include "io/files.hpp"

namespace biokern::io {

Array merge_layers(Context& context, const Array& layers, const std::vector<Segment>& segments) {
  if (segments.size() > 255)
    refuse_file(layers.source, "has {} segments, but labels run to 255; export fewer", segments.size());
  std::set<Index> values;
  for (const auto [layer, value] : segments) {
    if (layer < 0 || layer >= layers.shape[0] || value < 1 || value > 254)
      refuse_file(layers.source, "has a segment with the value {} in layer {} of {}; export it as a label map", value,
                  layer, layers.shape[0]);
    values.insert(value);
  }
  const Array bytes = to_scalar(context, layers, Scalar::u8);
  Array merged = bytes;
  merged.shape.erase(merged.shape.begin());
  merged.volume_kind.clear();
  merged.storage = context.allocate(merged.bytes());
  const std::span labels = merged.values<std::uint8_t>();
  const auto layer_of = [&](const Segment& segment) {
    return bytes.values<std::uint8_t>().subspan(segment.layer * labels.size(), labels.size());
  };

  std::vector<std::pair<Index, std::size_t>> by_size;
  by_size.reserve(segments.size());
  for (std::size_t i = 0; i < segments.size(); ++i)
    by_size.emplace_back(std::ranges::count(layer_of(segments[i]), segments[i].value), i);
  std::ranges::sort(by_size, std::greater());
  std::ranges::fill(labels, 0);
  Index covered = 0;
  for (const auto& [size, i] : by_size) {
    const auto label = static_cast<std::uint8_t>(values.size() == segments.size() ? segments[i].value : i + 1);
    const std::span layer = layer_of(segments[i]);
    for (std::size_t at = 0; at < labels.size(); ++at) {
      if (layer[at] != segments[i].value) continue;
      covered += labels[at] != 0 ? 1 : 0;
      labels[at] = label;
    }
  }
  if (covered > 0) {
    context.warn(
        {"segments_overlap", "",
         say("{}: its segments overlap in {} voxels, which went to the smaller one", layers.source.string(), covered)});
  }
  if (values.size() < segments.size())
    context.warn(
        {"segments_numbered", "",
         say("{}: its segments share values, so they were numbered from 1 as it lists them", layers.source.string())});
  return merged;
}

}  // namespace biokern::io
