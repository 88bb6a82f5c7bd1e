#include "io/staging.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <set>

#include "io/abandon.hpp"
#include "io/record.hpp"

namespace biokern::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStagingPrefix = ".biokern-staging-";
/// A complete result inside its folder, on its way into place.
constexpr std::string_view kReady = ".biokern-ready";

/// This process's staging folders. Nothing leaves one without the mutex.
struct Live {
  std::mutex mutex;
  std::set<Path> folders;
};

Live& live() {
  static Live all;
  return all;
}

void move_out(const Path& staged, const Path& target, std::error_code& error) {
  const std::scoped_lock lock(live().mutex);
  fs::rename(staged, target, error);
}

void move_out(const Path& staged, const Path& target) {
  std::error_code error;
  move_out(staged, target, error);
  if (error) fail("cannot write {}: {}", target.string(), error.message());
}

/// A descriptor that holds the folder's lock; or -1, with the reason in errno.
int lock_folder(const Path& folder, int how) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0 || flock(descriptor, how) == 0) return descriptor;
  const int reason = errno;
  close(descriptor);
  errno = reason;
  return -1;
}

/// Waits until no other process moves a result into the folder.
class Turn {
 public:
  explicit Turn(const Path& folder) : lock_(lock_folder(folder, LOCK_EX)) {}
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    if (lock_ >= 0) close(lock_);
  }

 private:
  int lock_;
};

std::string own_prefix() {
  utsname machine{};
  uname(&machine);
  return fmt::format("{}{}@", kStagingPrefix, std::string_view(machine.nodename));
}

void remove_abandoned(const Path& parent) {
  // A network file system may not show the lock of another machine.
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::days(7);
  const std::string own = own_prefix();
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(parent, ignored)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(kStagingPrefix)) continue;
    if (!name.starts_with(own) && name.find('@') != std::string::npos && entry.last_write_time(ignored) > long_ago)
      continue;
    if (const int lock = lock_folder(entry.path(), LOCK_EX | LOCK_NB); lock >= 0) {
      fs::remove_all(entry.path(), ignored);
      close(lock);
    }
  }
}

/// `path` or the nearest folder above it that exists: staging there stays on the target's file system.
Path existing_folder(const Path& path) {
  Path folder = fs::absolute(path);
  for (std::error_code error; !fs::exists(folder, error); folder = folder.parent_path()) {
    if (error) refuse_file(path, "cannot be used: {}; choose another output", error.message());
    if (fs::is_symlink(folder))
      refuse_file(folder, "is a link to {}, which does not exist; mend it, or choose another output",
                  fs::read_symlink(folder).string());
  }
  if (!fs::is_directory(folder)) refuse_file(folder, "is a file, but a folder is needed for the output");
  return folder;
}

/// The file that a chain of links ends in, whether or not it exists.
Path through_links(Path path) {
  if (path.empty()) refuse("the output's name is empty; name a file");
  std::error_code unreadable;
  for (int links = 0; fs::is_symlink(path, unreadable); ++links) {
    if (links == 40) refuse_file(path, "is a link that leads back to itself; choose another output");
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

/// A file that was private stays so.
void inherit_permissions(const Path& staged, const Path& target) {
  std::error_code ignored;
  if (fs::is_regular_file(target, ignored)) fs::permissions(staged, fs::status(target).permissions(), ignored);
}

/// Moves a ready result into place. Safe to repeat after stopping at any point.
void complete_commit(const Path& folder) {
  const Path ready = folder / kReady;
  const Path record = ready / ResultFolder::kRecord;
  if (fs::exists(record)) {
    const std::scoped_lock lock(live().mutex);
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
  const std::scoped_lock lock(live().mutex);
  // Until it is locked, another process may take the new folder for abandoned.
  for (bool is_taken = true; is_taken;) {
    if (lock_ >= 0) close(lock_);
    std::string name = parent / (own_prefix() + "XXXXXX");
    if (!mkdtemp(name.data())) fail("cannot write to {}: {}; choose another output", parent.string(), strerror(errno));
    path_ = name;
    lock_ = lock_folder(path_, LOCK_EX | LOCK_NB);
    is_taken = (lock_ < 0 && errno == EWOULDBLOCK) || !fs::exists(path_);
  }
  live().folders.insert(path_);
}

Staging::~Staging() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  if (lock_ >= 0) close(lock_);
  const std::scoped_lock lock(live().mutex);
  live().folders.erase(path_);
}

void abandon_outputs() {
  live().mutex.lock();
  std::error_code ignored;
  for (const Path& folder : live().folders) fs::remove_all(folder, ignored);
}

bool same_file(const Path& a, const Path& b) {
  std::error_code missing;
  return fs::equivalent(a, b, missing);
}

StagedFile::StagedFile(Path target, const std::vector<Path>& inputs)
    : target_(std::move(target)), staging_(existing_folder(fs::absolute(through_links(target_)).parent_path())) {
  if (fs::is_directory(target_) || !target_.has_filename())
    refuse_file(target_, "is a folder; name a file for the output");
  if (fs::is_other(target_)) refuse_file(target_, "is a pipe or device; name a file for the output");
  if (is_input(target_, inputs)) refuse_file(target_, "is also an input; choose another name for the output");
}

void StagedFile::commit() {
  const Path target = through_links(target_);
  fs::create_directories(fs::absolute(target).parent_path());
  inherit_permissions(path(), target);
  move_out(path(), target);
}

ResultFolder::ResultFolder(Path folder) : folder_(std::move(folder)), staging_(existing_folder(folder_)) {
  fs::create_directory(staging_.path() / kReady);
  if (!fs::exists(folder_ / kReady)) return;
  const Turn turn(folder_);
  complete_commit(folder_);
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
    std::error_code error;
    move_out(staged, folder, error);
    if (!error) return;
    // Unless another run has just made the folder.
    if (!fs::is_directory(folder))
      fail("cannot write to {}: {}; choose another output", folder.string(), error.message());
  }
  const Turn turn(folder_);
  complete_commit(folder_);
  const std::vector<std::string> earlier = files_of(folder_ / kRecord);
  for (const std::string& name : files_) {
    const Path file = folder_ / name;
    if (fs::exists(fs::symlink_status(file)) && (std::ranges::count(earlier, name) == 0 || fs::is_directory(file)))
      refuse_file(file, "exists and is not part of an earlier result; move it or choose another folder");
    inherit_permissions(staged / name, file);
  }
  for (const std::string& name : earlier) {
    const bool is_rewritten = holds_marks(name) && fs::exists(staged / name);
    if (!is_rewritten && is_input(folder_ / name, inputs) && checksum_of(staged / name) != checksum_of(folder_ / name))
      refuse_file(folder_ / name, "is an input and would be replaced; choose another folder for the output");
  }
  kept_ = keep_users_work(folder_, staged, folder_);
  move_out(staged, folder_ / kReady);
  complete_commit(folder_);
}

}  // namespace biokern::io
