#include "io/record.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <fstream>

#include "io/staging.hpp"

namespace biokern::io {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRecord = ResultFolder::kRecord.data();

/// Null unless the file is a JSON object.
Json object_in(const Path& path) {
  std::error_code unreadable;
  if (!fs::is_regular_file(path, unreadable)) return {};
  const auto is_shallow = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) { return depth < kMaxNesting; };
  Json document = Json::parse(std::ifstream(path), is_shallow, false);
  return document.is_object() ? document : Json();
}

/// Without what differs between two runs of one command.
std::string checksum_of_record(Json record) {
  if (!record.is_object()) return "none";
  for (const char* field : {"device", "threads", "timings", "files", "checksums"}) record.erase(field);
  const std::string text = record.dump(-1, ' ', false, Json::error_handler_t::replace);
  return fmt::format("{} {:08x}", text.size(), libdeflate_crc32(0, text.data(), text.size()));
}

/// Whether `later` has every field of `earlier`, and each of its lists starts as that of `earlier` does.
bool repeats(const Json& later, const Json& earlier) {
  if (earlier.empty()) return true;
  if (earlier.is_array())
    return later.is_array() && later.size() >= earlier.size() &&
           std::equal(earlier.begin(), earlier.end(), later.begin(),
                      [](const Json& a, const Json& b) { return repeats(b, a); });
  if (!earlier.is_object() || !later.is_object()) return later == earlier;
  for (auto field = earlier.begin(); field != earlier.end(); ++field) {
    if (!repeats(later.value(field.key(), Json()), field.value())) return false;
  }
  return true;
}

bool loses_marks(const Path& earlier, const Path& next) {
  Json marks = object_in(earlier);
  if (marks.is_null()) return false;
  for (const char* field : {"schema", "settings", "shape", "spacing", "pullback"}) marks.erase(field);
  const Json later = object_in(next);
  return !repeats(later.is_null() ? Json::object() : later, marks);
}

}  // namespace

std::string checksum_of(const Path& path) {
  std::error_code unreadable;
  if (!fs::is_regular_file(path, unreadable)) return "none";
  std::ifstream file(path, std::ios::binary);
  std::vector<char> block(std::size_t{128} << 10);
  std::uint32_t checksum = 0;
  std::streamsize bytes = 0;
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    checksum = libdeflate_crc32(checksum, block.data(), file.gcount());
    bytes += file.gcount();
  }
  return fmt::format("{} {:08x}", bytes, checksum);
}

void seal(Json& record, const Path& folder) {
  Json checksums = Json::object();
  for (const std::string name : record["files"])
    checksums[name] = name == kRecord ? checksum_of_record(record) : checksum_of(folder / name);
  record["checksums"] = std::move(checksums);
}

std::vector<std::string> files_of(const Path& path) {
  Json record = object_in(path);
  if (!record["schema"].dump().starts_with("\"biokern.result/")) return {};
  std::vector<std::string> names;
  for (const Json& name : record["files"]) {
    // Only plain names, so that an edited record cannot point outside its folder.
    if (name.is_string() && name.get<std::string>().find('/') == std::string::npos) names.push_back(name);
  }
  return names;
}

bool holds_marks(std::string_view name) {
  return name == "prompt.json" || name == "edits.json" || name == "corrections.json";
}

std::vector<Path> keep_users_work(const Path& earlier, const Path& next, const Path& folder) {
  const Json record = object_in(earlier / kRecord);
  const Json checksums = record.contains("checksums") ? record["checksums"] : Json();
  std::vector<Path> files;
  for (const std::string& name : files_of(earlier / kRecord)) {
    const Path file = earlier / name;
    // A sealed record lists a file without a checksum only if that is the program's own bookkeeping.
    if (!fs::is_regular_file(file) || (checksums.is_object() && !checksums.contains(name))) continue;
    const std::string checksum = name == kRecord ? checksum_of_record(record) : checksum_of(file);
    const bool has_changed = !checksums.is_object() || checksums[name] != checksum;
    if (has_changed ? checksum_of(next / name) != checksum : holds_marks(name) && loses_marks(file, next / name))
      files.push_back(file);
  }
  return keep_copies(files, folder);
}

std::vector<Path> keep_copies(const std::vector<Path>& files, const Path& folder) {
  if (files.empty()) return {};
  Path kept = folder / "kept-1";
  for (int number = 2; fs::exists(fs::symlink_status(kept)); ++number) kept = folder / fmt::format("kept-{}", number);
  fs::create_directories(kept);
  std::vector<Path> copies;
  for (const Path& file : files) fs::copy_file(file, copies.emplace_back(kept / file.filename()));
  return copies;
}

Warning kept_warning(const std::vector<Path>& copies) {
  std::string names;
  for (const Path& copy : copies) names += (names.empty() ? "" : ", ") + copy.filename().string();
  return {"work_kept", "output",
          say("the earlier {} may hold your own work; see the copy in {}", names, copies.at(0).parent_path().string())};
}

}  // namespace biokern::io
