// Telling whether a file or folder has changed: by sizes and times at first, and by its bytes if those differ.
#pragma once

#include "io/files.hpp"

namespace biokern::cli::batch {

/// A folder stands for the visible files below it.
struct Stamp {
  std::string path;
  /// A digest of names, sizes and times.
  std::string times;
  /// A digest of names and bytes.
  std::string content;
};

struct Stamper {
  /// What the stamps' paths are relative to.
  io::Path base;
  /// A folder that counts as part of no other.
  io::Path left_out;
  /// Also notices a file that was replaced with its size and date kept; but a rename then counts as a change of times.
  bool with_change_time = false;

  [[nodiscard]] std::string times(const io::Path& path) const;
  [[nodiscard]] std::string content(const io::Path& path) const;
  [[nodiscard]] Stamp stamp(const io::Path& path) const { return {path, times(path), content(path)}; }
  /// Whether the stamp of `stamped` changes whenever `path` does.
  [[nodiscard]] bool covers(const io::Path& stamped, const io::Path& path) const;
};

}  // namespace biokern::cli::batch
