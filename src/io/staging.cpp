#include "io/staging.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>

#include "biokern/io/read.hpp"
#include "io/json.hpp"

namespace biokern::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStagingPrefix = ".biokern-staging-";
/// A complete result inside its folder, on its way into place.
constexpr std::string_view kReady = ".biokern-ready";

/// A descriptor that holds the folder's lock, or -1 if another process does.
int lock_folder(const Path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0 || flock(descriptor, LOCK_EX | LOCK_NB) == 0) return descriptor;
  close(descriptor);
  return -1;
}

void remove_abandoned(const Path& parent) {
  // A folder this young may belong to a process that has yet to lock it.
  const auto settled = fs::file_time_type::clock::now() - std::chrono::seconds(10);
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(parent, ignored)) {
    if (!entry.path().filename().string().starts_with(kStagingPrefix) || entry.last_write_time(ignored) > settled) {
      continue;
    }
    if (const int lock = lock_folder(entry.path()); lock >= 0) {
      fs::remove_all(entry.path(), ignored);
      close(lock);
    }
  }
}

/// `path` or the nearest folder above it that exists: staging there stays on the target's file system.
Path existing_folder(const Path& path) {
  Path folder = fs::absolute(path);
  while (!fs::exists(folder)) folder = folder.parent_path();
  if (!fs::is_directory(folder)) refuse_file(folder, "is a file, but a folder is needed for the output");
  return folder;
}

/// The files that the record at `path` lists; none if it is not a record of ours.
std::vector<std::string> files_of(const Path& path) {
  if (!fs::is_regular_file(path) || fs::is_empty(path)) return {};
  const Json record = Json::parse(read_bytes(path), nullptr, false);
  if (!record.contains("schema") || !record["schema"].dump().starts_with("\"biokern.result/")) return {};
  std::vector<std::string> names;
  for (const Json& name : record.value("files", Json::array())) {
    // Only plain names, so that an edited record cannot point outside its folder.
    if (name.is_string() && name.get<std::string>().find('/') == std::string::npos) names.push_back(name);
  }
  return names;
}

/// Moves a ready result into place. Safe to repeat after stopping at any point.
void complete_commit(const Path& folder) {
  const Path ready = folder / kReady;
  const Path record = ready / ResultFolder::kRecord;
  if (fs::exists(record)) {
    const Path earlier = ready / ".earlier";
    if (fs::exists(folder / ResultFolder::kRecord)) fs::rename(folder / ResultFolder::kRecord, earlier);
    const std::vector<std::string> names = files_of(record);
    for (const std::string& name : files_of(earlier)) {
      if (std::ranges::count(names, name) == 0 && fs::is_regular_file(folder / name)) fs::remove(folder / name);
    }
    for (const std::string& name : names) {
      if (name != ResultFolder::kRecord && fs::exists(ready / name)) fs::rename(ready / name, folder / name);
    }
    fs::rename(record, folder / ResultFolder::kRecord);
  }
  fs::remove_all(ready);
}

bool is_input(const Path& path, const std::vector<Path>& inputs) {
  return std::ranges::any_of(inputs, [&](const Path& input) { return same_file(path, input); });
}

}  // namespace

Staging::Staging(const Path& parent) {
  remove_abandoned(parent);
  std::string name = parent / fmt::format("{}XXXXXX", kStagingPrefix);
  if (!mkdtemp(name.data())) fail("cannot write to {}: {}; choose another output", parent.string(), strerror(errno));
  path_ = name;
  lock_ = lock_folder(path_);
}

Staging::~Staging() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  if (lock_ >= 0) close(lock_);
}

bool same_file(const Path& a, const Path& b) {
  std::error_code missing;
  return fs::equivalent(a, b, missing);
}

StagedFile::StagedFile(Path target, const std::vector<Path>& inputs)
    : target_(std::move(target)), staging_(existing_folder(fs::absolute(target_).parent_path())) {
  if (fs::is_directory(target_)) refuse_file(target_, "is a folder; name a file for the output");
  if (is_input(target_, inputs)) refuse_file(target_, "is also an input; choose another name for the output");
}

void StagedFile::commit() {
  fs::create_directories(fs::absolute(target_).parent_path());
  fs::rename(path(), target_);
}

ResultFolder::ResultFolder(Path folder) : folder_(std::move(folder)), staging_(existing_folder(folder_)) {
  fs::create_directory(staging_.path() / kReady);
  if (fs::exists(folder_)) complete_commit(folder_);
}

Path ResultFolder::file(const std::string& name) {
  if (std::ranges::count(files_, name) == 0) files_.push_back(name);
  return staging_.path() / kReady / name;
}

void ResultFolder::commit(const std::vector<Path>& inputs) {
  const Path staged = staging_.path() / kReady;
  if (!fs::exists(folder_)) {
    const Path folder = fs::weakly_canonical(fs::absolute(folder_) / "").parent_path();
    fs::create_directories(folder.parent_path());
    fs::rename(staged, folder);
    return;
  }
  const std::vector<std::string> earlier = files_of(folder_ / kRecord);
  for (const std::string& name : files_) {
    if (fs::exists(fs::symlink_status(folder_ / name)) && std::ranges::count(earlier, name) == 0) {
      refuse_file(folder_ / name, "exists and is not part of an earlier result; move it or choose another folder");
    }
  }
  for (const std::string& name : earlier) {
    if (is_input(folder_ / name, inputs) &&
        !(fs::exists(staged / name) && read_bytes(staged / name) == read_bytes(folder_ / name))) {
      refuse_file(folder_ / name, "is an input and would be replaced; choose another folder for the output");
    }
  }
  fs::rename(staged, folder_ / kReady);
  complete_commit(folder_);
}

}  // namespace biokern::io
