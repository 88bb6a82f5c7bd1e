#include "io/tumor/history.hpp"

#include <charconv>

#include "io/json.hpp"

namespace biokern::io {
namespace {

constexpr Schema kSchema{"biokern.baseline", 1};

/// Coordinates beyond this are no patient's, and would overflow an index.
Vector3 vector_from(const Json& stored) {
  const auto values = stored.get<Vector3>();
  if (std::ranges::any_of(values, [](double value) { return std::abs(value) > 1e6; }))
    refuse("{} is too far away to be a place", stored.dump());
  return values;
}

Json stored(const tumor::Transform& map) { return {{"origin_mm", map.origin}, {"steps_mm", map.steps}}; }

tumor::Transform transform_from(const Json& stored) {
  const Json& steps = stored.at("steps_mm");
  const tumor::Transform map{vector_from(stored.at("origin_mm")),
                             {vector_from(steps.at(0)), vector_from(steps.at(1)), vector_from(steps.at(2))}};
  static_cast<void>(map.inverse());
  return map;
}

Json stored(const tumor::Thumbnail& picture) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string levels;
  for (const float level : picture.levels)
    levels += {kDigits[static_cast<int>(level) / 16], kDigits[static_cast<int>(level) % 16]};
  return {{"shape", tumor::sizes_of(picture.levels.shape())}, {"grid", stored(picture.to_patient)}, {"levels", levels}};
}

tumor::Thumbnail thumbnail_from(const Json& stored) {
  const auto& levels = stored.at("levels").get_ref<const std::string&>();
  const Vector3 sizes = vector_from(stored.at("shape"));
  const Shape shape{static_cast<Index>(sizes[0]), static_cast<Index>(sizes[1]), static_cast<Index>(sizes[2])};
  if (std::ranges::min(sizes) < 1 || 2 * shape.size() != std::ssize(levels))
    refuse("a picture of {} cells has {} digits", to_string(shape), levels.size());
  tumor::Thumbnail picture{Image<float>(shape), transform_from(stored.at("grid"))};
  for (Index i = 0; i < shape.size(); ++i) {
    std::uint8_t level = 0;
    const char* pair = &levels[2 * i];
    if (std::from_chars(pair, pair + 2, level, 16).ptr != pair + 2) refuse("a picture's levels are not hexadecimal");
    picture.levels[i] = level;
  }
  return picture;
}

}  // namespace

tumor::History read_history(const Path& path) {
  return read_document(path, kSchema, [](const Json& document) {
    tumor::History history{transform_from(document.at("grid")),
                           thumbnail_from(document.at("overview")),
                           {},
                           document.at("nadir_sum_mm").get<double>()};
    for (const Json& lesion : document.at("lesions")) {
      const Json& volume = lesion.at("baseline_volume_mm3");
      history.targets.push_back({lesion.at("node").get<bool>(),
                                 lesion.at("baseline_mm").get<double>(),
                                 volume.is_null() ? NAN : volume.get<double>(),
                                 lesion.at("size_mm").get<double>(),
                                 {vector_from(lesion.at("from")), vector_from(lesion.at("to"))},
                                 lesion.at("flat").get<bool>(),
                                 thumbnail_from(lesion.at("surroundings"))});
    }
    if (history.targets.empty()) refuse("lists no lesion");
    return history;
  });
}

void write_history(const Path& path, const tumor::History& history) {
  Json document = new_document(kSchema);
  document["grid"] = stored(history.to_patient);
  document["nadir_sum_mm"] = history.nadir_mm;
  for (const tumor::Target& target : history.targets) {
    document["lesions"].push_back({{"node", target.is_node},
                                   {"baseline_mm", target.first_mm},
                                   {"baseline_volume_mm3", target.first_volume_mm3},
                                   {"size_mm", target.size_mm},
                                   {"from", target.bounds.low},
                                   {"to", target.bounds.high},
                                   {"flat", target.is_flat},
                                   {"surroundings", stored(target.surroundings)}});
  }
  document["overview"] = stored(history.overview);
  write_json(path, document);
}

}  // namespace biokern::io
