// A folder as one volume: a DICOM series, or numbered frames.
#include <cstring>
#include <map>
#include <set>

#include "core/parallel.hpp"
#include "core/text.hpp"
#include "io/formats.hpp"
#include "io/input_watch.hpp"

namespace biokern::io {
namespace {

namespace fs = std::filesystem;

/// A file name as its numbers, and its text with # in their places.
struct Frame {
  std::vector<Index> numbers;
  std::string pattern;
  Path path;
};

Frame frame_of(const Path& path) {
  constexpr std::string_view kDigits = "0123456789";
  const std::string name = path.filename();
  Frame frame{.path = path};
  for (std::size_t i = 0; i < name.size();) {
    const std::size_t digits = std::min(name.find_first_not_of(kDigits, i), name.size()) - i;
    if (digits > 0) frame.numbers.push_back(to_integer(name.substr(i, digits)).value_or(0));
    frame.pattern += digits > 0 ? "#" : lower_case(name.substr(i, 1));
    i += std::max<std::size_t>(digits, 1);
  }
  return frame;
}

/// The one set of pictures whose names differ only in their numbers, in numeric order. Others join `skipped`.
std::vector<Frame> choose_frames(const Path& folder, const std::vector<Path>& pictures,
                                 std::vector<std::string>& skipped) {
  std::map<std::string, std::vector<Frame>> sets;
  for (const Path& path : pictures) {
    Frame frame = frame_of(path);
    sets[frame.pattern].push_back(frame);
  }
  std::vector<std::string> candidates;
  std::vector<Frame> frames;
  for (const auto& [pattern, members] : sets) {
    if (members.size() == 1 && sets.size() > 1) {
      skipped.push_back(members[0].path.filename());
    } else {
      candidates.push_back(fmt::format("{} ({} files)", pattern, members.size()));
      frames = members;
    }
  }
  if (candidates.empty())
    refuse_file(folder, "its pictures have no common numbering; name them as frame1.png, frame2.png");
  if (candidates.size() > 1) {
    refuse_file(folder, "holds several sets of frames: {}; put each in a folder of its own", listing(candidates));
  }
  std::ranges::stable_sort(frames, {}, &Frame::numbers);
  return frames;
}

void check_numbering(Context& context, const Path& folder, const std::vector<Frame>& frames) {
  std::vector<std::string> gaps;
  for (std::size_t i = 1; i < frames.size(); ++i) {
    const auto names =
        fmt::format("{} and {}", frames[i - 1].path.filename().string(), frames[i].path.filename().string());
    const auto [before, after] = std::ranges::mismatch(frames[i - 1].numbers, frames[i].numbers);
    if (after == frames[i].numbers.end()) refuse_file(folder, "{} have the same number; remove one", names);
    if (*after != *before + 1) gaps.push_back(names);
  }
  if (!gaps.empty()) {
    context.warn({"numbering_gap", "",
                  say("{}: the numbering has a gap between {}; frames are taken as evenly spaced", folder.string(),
                      listing(gaps, 3))});
  }
}

Decoder open_frames(Context& context, const Path& folder, const std::vector<Frame>& frames,
                    const ReadOptions& options) {
  check_numbering(context, folder, frames);
  const Header first = open_file(context, frames[0].path, options).header;
  if (first.extent().z > 1) refuse_file(frames[0].path, "is itself a stack; name that file in place of its folder");
  Header header = first;
  header.shape = {first.extent().y, first.extent().x};
  header.source = folder;
  header.format = "folder of " + first.format + " frames";
  header.shape.insert(header.shape.begin(), std::ssize(frames));
  return {header, [=](Context& caller, Range wanted, std::byte* target) {
            parallel_tasks(caller, wanted.size(), [&](Index i, int /*worker*/) {
              const Decoder frame = open_file(caller, frames[wanted.begin + i].path, options);
              if (full_shape(frame.header) != full_shape(first) || frame.header.scalar != first.scalar) {
                refuse_file(frame.header.source, "is {} {} but {} is {} {}; all frames must be alike, so move it away",
                            shape_text(full_shape(frame.header)), to_string(frame.header.scalar),
                            first.source.filename().string(), shape_text(full_shape(first)), to_string(first.scalar));
              }
              std::memcpy(target + i * first.bytes(), frame.storage.get(), first.bytes());
              caller.progress("reading", static_cast<double>(wanted.begin + i) / static_cast<double>(frames.size()));
            });
          }};
}

/// Whether a file's name says that it is part of the data, so that skipping it would lose a frame.
bool is_named_as_image(const Path& path) {
  return std::ranges::count(std::array{".png", ".jpg", ".jpeg", ".tif", ".tiff", ".dcm"}, extension_of(path)) > 0;
}

bool is_picture(Format format) { return format == Format::png || format == Format::jpeg || format == Format::tiff; }

Format format_of(const Path& path) {
  return fs::is_regular_file(path) && !fs::is_empty(path) ? identify(path) : Format::unknown;
}

/// Whether a folder's own files are its data, and not the index, logo and viewer that lie beside a study's folders.
bool holds_data(const std::vector<Path>& files) {
  std::set<std::string> patterns;
  return std::ranges::any_of(files, [&](const Path& path) {
    const Format format = format_of(path);
    if (format == Format::dicom) return is_dicom_image(path);
    return is_picture(format) && !patterns.insert(frame_of(path).pattern).second;
  });
}

/// The DICOM files in the folders below `folder`, as scanners and archives export a study.
std::vector<Path> dicom_below(const Path& folder) {
  std::vector<Path> files;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied);
       entry != end(entry); ++entry) {
    const bool hidden = entry->path().filename().string().starts_with('.');
    if (hidden || entry.depth() == kDeepest) entry.disable_recursion_pending();
    if (!hidden && entry.depth() > 0 && format_of(entry->path()) == Format::dicom) files.push_back(entry->path());
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

Decoder open_folder(Context& context, const Path& path, const ReadOptions& options) {
  note_input(path);
  std::vector<Path> files;
  std::vector<std::string> folders;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(path, error)) {
    if (entry.path().filename().string().starts_with('.')) continue;
    entry.is_directory() ? folders.push_back(entry.path().filename()) : files.push_back(entry.path());
  }
  if (error) refuse_file(path, "cannot be read: {}; check its permissions", error.message());
  std::ranges::sort(files);
  std::ranges::sort(folders);
  if (!folders.empty() && !holds_data(files)) std::ranges::copy(dicom_below(path), std::back_inserter(files));

  std::vector<Path> dicom;
  std::vector<Path> pictures;
  std::vector<std::string> skipped;
  for (const Path& file : files) {
    const Format format = format_of(file);
    if (format == Format::dicom) {
      dicom.push_back(file);
    } else if (is_picture(format)) {
      pictures.push_back(file);
    } else if (is_named_as_image(file)) {
      refuse_file(file, "is damaged, or not the image that its name says; replace it or move it away");
    } else {
      skipped.push_back(file.filename());
    }
  }
  if (dicom.empty() && pictures.empty()) {
    refuse_file(path, "holds no DICOM, PNG, JPEG or TIFF files; name {}",
                folders.empty() ? "a file, or a folder of frames" : "one of its folders: " + listing(folders));
  }
  std::vector<Frame> frames;
  if (dicom.empty()) {
    frames = choose_frames(path, pictures, skipped);
  } else {
    for (const Path& picture : pictures) skipped.push_back(picture.filename());
  }
  if (!skipped.empty()) context.warn({"files_skipped", "", say("{}: skipped {}", path.string(), listing(skipped))});
  return dicom.empty() ? open_frames(context, path, frames, options) : open_dicom(context, path, dicom, options);
}

}  // namespace biokern::io
