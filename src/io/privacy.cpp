#include "io/privacy.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <fstream>
#include <span>

#include "core/text.hpp"
#include "io/input_watch.hpp"

namespace biokern::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kAnyFile = "<a file>";

/// The visible files and folders that a reader may look at below `folder`.
std::vector<Path> entries_below(const Path& folder) {
  std::vector<Path> entries;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error);
       !error && entry != end(entry); entry.increment(error)) {
    const bool is_hidden = entry->path().filename().string().starts_with('.');
    if (is_hidden || entry.depth() == kDeepest) entry.disable_recursion_pending();
    if (!is_hidden) entries.push_back(entry->path());
  }
  return entries;
}

bool ends_name(std::string_view text, std::size_t at) {
  const auto parts = [&](std::size_t i) {
    return i >= text.size() || std::string_view(" \n,;:()'").find(text[i]) != std::string_view::npos;
  };
  return parts(at) || (text[at] == '.' && parts(at + 1));
}

/// A file named `frames` or `12` must not take those words out of a message.
bool reads_as_prose(std::string_view name) {
  return name.find_first_not_of("abcdefghijklmnopqrstuvwxyz") == std::string_view::npos ||
         (name.size() < 5 && to_number(name).has_value());
}

/// The length of the path that `text` starts with, which is at least `least`. Spaces count if such a file exists.
std::size_t path_length(std::string_view text, std::size_t least) {
  std::size_t length = 0;
  for (std::size_t end = least; end <= std::min<std::size_t>(text.size(), least + 512); ++end) {
    std::error_code missing;
    if (ends_name(text, end) && (length == 0 || fs::exists(text.substr(0, end), missing))) length = end;
  }
  return length == 0 ? text.size() : length;
}

std::string tag_of(const Path& name) {
  return fmt::format("{:02x}", libdeflate_crc32(0, name.c_str(), name.native().size()) & 0xff);
}

/// A file's size and both its ends; for a folder, those of its first file. Empty if there is none to read.
std::string fingerprint_of(const Path& path) try {
  if (fs::is_directory(path)) {
    std::vector<Path> entries = entries_below(path);
    std::ranges::sort(entries);
    const auto first = std::ranges::find_if(
        entries, [](const Path& entry) { return fs::is_regular_file(entry) && !fs::is_empty(entry); });
    return first == entries.end() ? "" : "folder-" + fingerprint_of(*first);
  }
  // Not an InputFile, which would list the path as an input once more.
  const std::uintmax_t size = fs::file_size(path);
  std::ifstream file(path, std::ios::binary);
  std::string bytes(std::min<std::uintmax_t>(size, 1 << 16), '\0');
  std::uint32_t checksum = 0;
  for (const std::uintmax_t offset : {std::uintmax_t{0}, size - bytes.size()}) {
    if (!file.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes))) return "";
    checksum = libdeflate_crc32(checksum, bytes.data(), bytes.size());
  }
  return fmt::format("{}-{:08x}", size, checksum);
} catch (const std::runtime_error&) {
  return "";
}

std::optional<Path> follow(const Path& from, std::span<const std::string_view> tags, std::string_view fingerprint) {
  if (tags.empty()) return fingerprint_of(from) == fingerprint ? std::optional(from) : std::nullopt;
  std::error_code error;
  for (fs::directory_iterator entry(from, error); !error && entry != end(entry); entry.increment(error)) {
    if (tag_of(entry->path().filename()) != tags.front()) continue;
    if (auto found = follow(entry->path(), tags.subspan(1), fingerprint)) return found;
  }
  return std::nullopt;
}

}  // namespace

void Anonymiser::hide(const Path& path, const std::string& label) {
  if (path.empty() ||
      std::ranges::any_of(names_, [&](const Name& name) { return name.text == path && !name.label.empty(); }))
    return;
  names_.push_back({path, label});
  const auto hide_bare = [&](const Path& file, std::string_view as) {
    if (file.has_filename() && !reads_as_prose(file.filename().native()))
      names_.push_back({file.filename(), std::string(as)});
  };
  hide_bare(path, label);
  if (path.has_parent_path()) names_.push_back({path.parent_path() / "", ""});
  std::error_code missing;
  if (!fs::is_directory(path, missing)) return;
  names_.push_back({path / "", ""});
  for (const Path& entry : entries_below(path)) hide_bare(entry, kAnyFile);
}

std::string Anonymiser::operator()(std::string_view message) const {
  std::string text;
  for (std::size_t at = 0; at < message.size();) {
    const std::string_view rest = message.substr(at);
    std::size_t longest = 0;
    std::string_view label;
    for (const Name& name : at == 0 || ends_name(message, at - 1) ? std::span(names_) : std::span<const Name>()) {
      if (!rest.starts_with(name.text)) continue;
      const std::size_t length = name.label.empty() ? path_length(rest, name.text.size()) : name.text.size();
      const bool is_named = at == 0 || rest.substr(length).starts_with(':') || !reads_as_prose(rest.substr(0, length));
      if (!is_named || !ends_name(rest, length) || length < longest + (name.label.empty() || label != kAnyFile ? 1 : 0))
        continue;
      longest = length;
      label = name.label.empty() ? kAnyFile : std::string_view(name.label);
    }
    text += longest > 0 ? label : rest.substr(0, 1);
    at += std::max<std::size_t>(longest, 1);
  }
  return text;
}

Warning burned_in_warning(const Path& source) {
  return {std::string(kBurnedIn), "identifiable",
          say("{}: text that identifies the patient is burned into its pixels, so a report shows no pictures unless "
              "--identifiable is given",
              source.string())};
}

std::string locator_of(const Path& path) {
  std::error_code missing;
  const Path real = fs::canonical(path, missing);
  if (missing || fs::is_other(real, missing)) return "";
  std::string locator;
  for (const Path& name : real.relative_path()) locator += tag_of(name) + '/';
  return locator + fingerprint_of(real);
}

std::optional<Path> locate(std::string_view locator, const Path& result) {
  std::vector<std::string_view> tags = split(locator, '/');
  const std::string_view fingerprint = tags.back();
  tags.pop_back();
  if (fingerprint.empty() || tags.size() > 256) return std::nullopt;
  std::vector<Path> bases{fs::weakly_canonical(fs::absolute(result))};
  while (bases.back().has_relative_path()) bases.push_back(bases.back().parent_path());
  bases.push_back(fs::current_path());
  for (std::size_t moved = 0; moved < tags.size(); ++moved) {
    for (const Path& base : bases) {
      if (auto found = follow(base, std::span(tags).subspan(moved), fingerprint)) return found;
    }
  }
  return std::nullopt;
}

}  // namespace biokern::io
