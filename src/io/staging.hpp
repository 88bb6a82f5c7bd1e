// Outputs that appear whole or not at all, and lose nothing that a user made.
#pragma once

#include <vector>

#include "io/files.hpp"

namespace biokern::io {

/// A hidden folder that files are written to before they take their places. It goes with this object.
///
/// The process holds a lock on it, so one that a killed process left behind is known and removed by the next.
class Staging {
 public:
  explicit Staging(const Path& parent);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  [[nodiscard]] const Path& path() const { return path_; }

 private:
  Path path_;
  int lock_ = -1;
};

/// Whether both paths exist and are one file.
[[nodiscard]] bool same_file(const Path& a, const Path& b);

/// One output file: write to `path()`, then `commit` puts it in place.
class StagedFile {
 public:
  /// Throws InvalidInput if `target` is a folder or one of `inputs`.
  StagedFile(Path target, const std::vector<Path>& inputs);

  [[nodiscard]] Path path() const { return staging_.path() / target_.filename(); }
  void commit();

 private:
  Path target_;
  Staging staging_;
};

/// A result folder, whose result.json lists the files that are ours.
///
/// Committing replaces an earlier result and touches nothing else; processes take turns at it. A commit that a kill
/// cuts short leaves no result.json, and the next ResultFolder there completes it.
class ResultFolder {
 public:
  static constexpr std::string_view kRecord = "result.json";

  explicit ResultFolder(Path folder);

  /// Where to write the file `name`.
  [[nodiscard]] Path file(const std::string& name);
  [[nodiscard]] const std::vector<std::string>& files() const { return files_; }
  /// Throws InvalidInput rather than replace a file that is not ours, or change one of `inputs`.
  void commit(const std::vector<Path>& inputs);
  /// After `commit`: the files of the earlier result that held a user's work, where they now are.
  [[nodiscard]] const std::vector<Path>& kept() const { return kept_; }

 private:
  Path folder_;
  Staging staging_;
  std::vector<std::string> files_;
  std::vector<Path> kept_;
};

}  // namespace biokern::io
