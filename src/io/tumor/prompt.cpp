#include "biokern/core/option_value.hpp"
#include "biokern/io/tumor.hpp"
#include "io/json.hpp"

namespace biokern::io {
namespace {

using tumor::Seed;
using tumor::Stroke;

/// Version 2 added `channels`.
constexpr Schema kSchema{"biokern.prompt", 2};

/// A misspelt field would otherwise be dropped without a word.
void require_fields(const Json& object, std::string_view what, std::initializer_list<std::string_view> known) {
  if (!object.is_object()) refuse("{} is {}; it must be an object", what, object.type_name());
  for (const auto& field : object.items()) {
    if (std::ranges::find(known, field.key()) == known.end())
      refuse("{} has the unknown field '{}'", what, field.key());
  }
}

Json list(const Json& object, const char* name) {
  Json items = object.value(name, Json::array());
  if (!items.is_array()) refuse("'{}' is {}; it must be a list", name, items.type_name());
  return items;
}

std::vector<tumor::SlicePoint> points_from(const Json& points) {
  std::vector<tumor::SlicePoint> path;
  for (const Json& point : points) {
    if (!point.is_array() || point.size() != 3) refuse("{} is not a point; write [x, y, z]", point.dump());
    path.push_back({point[0].get<double>(), point[1].get<double>(), whole_number(point[2])});
  }
  return path;
}

Stroke stroke_from(const Json& stored, Shape shape) {
  require_fields(stored, "a stroke", {"label", "runs", "path", "width"});
  Stroke stroke{parse_label(stored.at("label").get<std::string>()), {}};
  if (stored.contains("path")) {
    stroke = tumor::draw_stroke(shape, stroke.label, points_from(list(stored, "path")), stored.value("width", 3.0));
  }
  for (const Json& run : list(stored, "runs")) {
    if (!run.is_array() || run.size() != 4) refuse("{} is not a run; write [x, y, z, length]", run.dump());
    stroke.runs.push_back({whole_number(run[0]), whole_number(run[1]), whole_number(run[2]), whole_number(run[3])});
  }
  return stroke;
}

tumor::Prompt lesion_from(const Json& stored, const PromptFile& file) {
  require_fields(stored, "a lesion", {"box", "diameter", "strokes", "corrections"});
  tumor::Prompt lesion;
  if (stored.contains("diameter")) {
    const auto ends = points_from(list(stored, "diameter"));
    if (ends.size() != 2) refuse("a diameter has {} points; it needs 2", ends.size());
    lesion = tumor::prompt_from_diameter(file.shape, file.spacing_mm, ends[0], ends[1]);
  }
  if (stored.contains("box")) lesion.box = parse_box(stored["box"].get<std::string>());
  for (const Json& stroke : list(stored, "strokes")) lesion.strokes.push_back(stroke_from(stroke, file.shape));
  for (const Json& stroke : list(stored, "corrections")) lesion.corrections.push_back(stroke_from(stroke, file.shape));
  return lesion;
}

Json stored_strokes(const std::vector<Stroke>& strokes) {
  Json all = Json::array();
  for (const Stroke& stroke : strokes) {
    Json runs = Json::array();
    for (const tumor::PixelRun& run : stroke.runs) runs.push_back({run.x, run.y, run.z, run.length});
    all.push_back({{"label", to_string(stroke.label)}, {"runs", runs}});
  }
  return all;
}

}  // namespace

Seed parse_label(std::string_view label) {
  if (label != "object" && label != "background") refuse("a stroke's label is '{}'; use object or background", label);
  return label == "object" ? Seed::object : Seed::background;
}

std::string to_string(Seed label) { return label == Seed::object ? "object" : "background"; }

PromptFile read_prompt(const std::filesystem::path& path, const Spacing& spacing_mm, int max_nesting,
                       const Spacing& image_mm) {
  const auto interpret = [&](const Json& document) {
    require_fields(document, "the prompt", {"schema", "shape", "spacing", "settings", "channels", "lesions"});
    PromptFile file;
    const Json shape = list(document, "shape");
    if (shape.size() != 3) refuse("the shape is {}; write the image's size as [x, y, z]", shape.dump());
    file.shape = {whole_number(shape[0]), whole_number(shape[1]), whole_number(shape[2])};
    if (std::min({file.shape.x, file.shape.y, file.shape.z}) < 1) refuse("the shape {} is empty", shape.dump());
    if (document.contains("spacing")) file.spacing_mm = parse_spacing(document["spacing"].get<std::string>());
    file.spacing_mm = spacing_mm.or_else(file.spacing_mm).or_else(image_mm);
    file.channels = whole_number(document.value("channels", Json(0)), "a count");
    apply_json(document.value("settings", Json::object()), describe(file.options));
    for (const Json& lesion : list(document, "lesions")) file.lesions.push_back(lesion_from(lesion, file));
    if (file.lesions.empty()) refuse("lists no lesion; add one to 'lesions'");
    return file;
  };
  return read_document(path, kSchema, interpret, max_nesting);
}

void write_prompt(const std::filesystem::path& path, const PromptFile& prompt) {
  Json document = new_document(kSchema);
  document["shape"] = {prompt.shape.x, prompt.shape.y, prompt.shape.z};
  if (prompt.spacing_mm != Spacing{}) document["spacing"] = to_notation(prompt.spacing_mm);
  tumor::Options options = prompt.options;
  document["settings"] = to_json(describe(options));
  document["channels"] = prompt.channels;
  for (const tumor::Prompt& lesion : prompt.lesions) {
    Json& stored = document["lesions"].emplace_back();
    if (lesion.box) stored["box"] = to_string(*lesion.box);
    stored["strokes"] = stored_strokes(lesion.strokes);
    stored["corrections"] = stored_strokes(lesion.corrections);
  }
  write_json(path, document);
}

}  // namespace biokern::io
