#include <utf8proc.h>

#include "biokern/io/gel.hpp"
#include "core/text.hpp"
#include "io/gel/columns.hpp"
#include "io/json.hpp"
#include "io/record.hpp"
#include "io/sheet.hpp"
#include "io/staging.hpp"

namespace biokern::io {
namespace {

constexpr Schema kEdits{"biokern.gel-edits", 1};
constexpr std::array<std::string_view, 4> kActions{"add", "delete", "split", "merge"};

/// A cell with its accents composed, since macOS may store an é as two characters. Other encodings stay as they are.
std::string composed(const std::string& cell) {
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> text(
      utf8proc_NFC(reinterpret_cast<const utf8proc_uint8_t*>(cell.c_str())), std::free);
  return text ? reinterpret_cast<const char*>(text.get()) : cell;
}

/// Refuses a name that differs from an earlier one only in letter case, since it may or may not be the same.
void require_one_spelling(const SheetRow& row, const std::string& name, const std::vector<gel::Sample>& earlier,
                          std::string gel::Sample::* member) {
  for (const gel::Sample& sample : earlier) {
    if (sample.*member != name && lower_case(sample.*member) == lower_case(name)) {
      refuse_file(row.path, "row {} has '{}' but an earlier one '{}'; spell them alike, or more differently",
                  row.number, name, sample.*member);
    }
  }
}

/// The usual headings of a weight, each with the kilodaltons in its unit.
constexpr std::array<std::pair<const char*, double>, 10> kWeights{{{"weight_kda", 1},
                                                                   {"mw_kda", 1},
                                                                   {"mr_kda", 1},
                                                                   {"mass_kda", 1},
                                                                   {"molecular_weight_kda", 1},
                                                                   {"kda", 1},
                                                                   {"weight_da", 1e-3},
                                                                   {"mw_da", 1e-3},
                                                                   {"mass_da", 1e-3},
                                                                   {"molecular_weight_da", 1e-3}}};

std::optional<double> weight_kda(const SheetRow& row) {
  for (const auto& [column, unit] : kWeights) {
    if (const auto weight = row.number_in(column)) return *weight * unit;
  }
  return std::nullopt;
}

}  // namespace

void check_design_columns(Context& context, const Path& path, const Design& design) {
  std::vector<std::string> used{"channel", "subject", "batch"};
  if (std::ranges::any_of(design.samples, [](const gel::Sample& sample) { return !sample.gel.empty(); }))
    used.emplace_back("gel");
  warn_of_unused_columns(context, path, {"file", "group"}, used);
}

void check_known_spot_columns(Context& context, const Path& path) {
  std::vector<std::string> used{"pi"};
  for (const auto& [column, unit] : kWeights) used.emplace_back(column);
  warn_of_unused_columns(context, path, {"x", "y"}, used);
}

std::vector<gel::Edit> read_edits(const Path& path, int max_nesting) {
  const auto interpret = [](const Json& document) {
    std::vector<gel::Edit> edits;
    for (const Json& entry : document.at("edits").get<Json::array_t>()) {
      const std::string action = entry.at("action");
      const auto* known = std::ranges::find(kActions, action);
      if (known == kActions.end()) refuse("the action '{}' is not add, delete, split or merge", action);
      edits.push_back({static_cast<gel::Edit::Kind>(known - kActions.begin())});
      for (const Json& point : entry.at("points").get<Json::array_t>())
        edits.back().points.push_back({point.at("x"), point.at("y")});
    }
    return edits;
  };
  return read_document(path, kEdits, interpret, max_nesting);
}

void write_edits(const Path& path, const std::vector<gel::Edit>& edits) {
  Json document = new_document(kEdits);
  document["edits"] = Json::array();
  for (const auto& [kind, points] : edits) {
    Json entry{{"action", kActions.at(static_cast<std::size_t>(kind))}, {"points", Json::array()}};
    for (const Point point : points) entry["points"].push_back({{"x", point.x}, {"y", point.y}});
    document["edits"].push_back(entry);
  }
  write_json(path, document);
}

std::vector<gel::KnownSpot> read_known_spots(const Path& path) {
  std::vector<gel::KnownSpot> known;
  for (const SheetRow& row : read_sheet(path, {"x", "y"})) {
    known.push_back({{row.required_number("x"), row.required_number("y")}, row.number_in("pi"), weight_kda(row)});
    if (!known.back().pi && !known.back().weight_kda)
      refuse_file(path, "row {} has neither pi nor weight_kda; fill one in", row.number);
  }
  return known;
}

Design read_design(const Path& path) {
  Design design;
  std::vector<std::pair<std::string, std::string>> channels;
  for (const SheetRow& row : read_sheet(path, {"file", "group"})) {
    gel::Sample sample{row.required_text("file"), composed(row.required_text("group")), composed(row.text("gel"))};
    if (lower_case(sample.group) == "standard") sample.group.clear();
    sample.subject = composed(row.text("subject"));
    sample.batch = composed(row.text("batch"));
    for (const auto member : {&gel::Sample::group, &gel::Sample::gel, &gel::Sample::subject, &gel::Sample::batch})
      require_one_spelling(row, sample.*member, design.samples, member);
    if (!row.text("channel").empty()) {
      const std::pair channel(composed(row.required_text("gel")), lower_case(row.text("channel")));
      if (std::ranges::count(channels, channel) > 0)
        refuse_file(path, "row {} repeats the channel {} of the gel {}", row.number, channel.second, channel.first);
      channels.push_back(channel);
    }
    const Path file = path.parent_path() / sample.name;
    if (!std::filesystem::exists(file))
      refuse_file(path, "row {}: there is no file {}; paths are relative to the sheet", row.number, file.string());
    if (std::ranges::any_of(design.files, [&](const Path& other) { return same_file(file, other); })) {
      refuse_file(path, "row {} lists {} again; each image counts once", row.number, sample.name);
    }
    design.samples.push_back(sample);
    design.files.push_back(file);
  }
  // Outside DIGE the column only numbers the replicates, which must each be aligned.
  if (channels.empty() && std::ranges::count(design.samples, "", &gel::Sample::group) == 0) {
    for (gel::Sample& sample : design.samples) sample.gel.clear();
  }
  return design;
}

void read_landmarks(const Path& path, Design& design) {
  for (const SheetRow& row : read_sheet(path, {"file", "x", "y", "reference_x", "reference_y"})) {
    auto sample = std::ranges::find(design.samples, row.required_text("file"), &gel::Sample::name);
    if (sample == design.samples.end())
      refuse_file(path, "row {}: {} is not a file of the design", row.number, row.text("file"));
    // The channels of a gel are aligned through its first.
    if (!sample->gel.empty()) sample = std::ranges::find(design.samples, sample->gel, &gel::Sample::gel);
    sample->landmarks.push_back({{row.required_number("reference_x"), row.required_number("reference_y")},
                                 {row.required_number("x"), row.required_number("y")}});
  }
}

}  // namespace biokern::io
