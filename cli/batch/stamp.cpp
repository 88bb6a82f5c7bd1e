#include "cli/batch/stamp.hpp"

#include <libdeflate.h>
#include <sys/stat.h>

#include <algorithm>
#include <vector>

#include "io/input_watch.hpp"
#include "io/record.hpp"
#include "io/staging.hpp"

namespace biokern::cli::batch {
namespace {

namespace fs = std::filesystem;

std::string digest(std::string_view text) {
  return fmt::format("{:08x}", libdeflate_crc32(0, text.data(), text.size()));
}

std::string times_of_file(const io::Path& path, bool with_change_time) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "missing";
  const auto text = [](timespec time) { return fmt::format(" {}.{:09}", time.tv_sec, time.tv_nsec); };
  return std::to_string(status.st_size) + text(status.st_mtim) + (with_change_time ? text(status.st_ctim) : "");
}

/// `of_file(path)`, or for a folder a digest of that for its files.
template <class OfFile>
std::string describe_tree(const io::Path& path, const io::Path& left_out, const OfFile& of_file) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return of_file(path);
  std::vector<std::string> lines;
  for (fs::recursive_directory_iterator entry(path, fs::directory_options::skip_permission_denied, error);
       !error && entry != end(entry); entry.increment(error)) {
    std::error_code dangling;
    const bool is_hidden = entry->path().filename().string().starts_with('.');
    if (entry->is_directory(dangling)) {
      if (is_hidden || entry.depth() == io::kDeepest || io::same_file(*entry, left_out))
        entry.disable_recursion_pending();
    } else if (!is_hidden) {
      lines.push_back(fmt::format("{} {}\n", entry->path().lexically_relative(path).string(), of_file(*entry)));
    }
  }
  std::ranges::sort(lines);
  std::string text;
  for (const std::string& line : lines) text += line;
  return fmt::format("{} files {}", lines.size(), digest(text));
}

}  // namespace

std::string Stamper::times(const io::Path& path) const {
  return describe_tree(base / path, left_out,
                       [&](const io::Path& file) { return times_of_file(file, with_change_time); });
}

std::string Stamper::content(const io::Path& path) const {
  return describe_tree(base / path, left_out, io::checksum_of);
}

bool Stamper::covers(const io::Path& stamped, const io::Path& path) const {
  if (stamped == path) return true;
  const io::Path below = path.lexically_relative(stamped);
  if (below.empty() || std::ranges::distance(below) > io::kDeepest + 1) return false;
  io::Path walked = base / stamped;
  for (const io::Path& part : below) {
    if (part.string().starts_with('.')) return false;
    walked /= part;
    std::error_code unreadable;
    if (fs::is_directory(walked, unreadable) && (fs::is_symlink(walked) || io::same_file(walked, left_out)))
      return false;
  }
  return true;
}

}  // namespace biokern::cli::batch
