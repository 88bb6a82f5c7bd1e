// Opening files with errors that name them.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "biokern/core/geometry.hpp"
#include "core/fail.hpp"

namespace biokern::io {

using Path = std::filesystem::path;

/// Throws InvalidInput as "PATH: message".
template <class... Arguments>
[[noreturn]] void refuse_file(const Path& path, Pattern<Arguments...> pattern, const Arguments&... arguments) {
  refuse("{}: {}", path.string(), say(pattern, arguments...));
}

[[noreturn]] void refuse_truncated(const Path& path);
/// Throws Error for a write that failed, with the system's reason in errno.
[[noreturn]] void fail_writing(const Path& path);

/// Throws InvalidInput if `path` is missing, empty, unreadable or a folder.
void require_file(const Path& path);

/// The extension in lower case; a final ".gz" brings the one before it along, as in ".nii.gz".
[[nodiscard]] std::string extension_of(const Path& path);

/// A file open for reading at any offset, from any thread.
class InputFile {
 public:
  explicit InputFile(Path path);

  [[nodiscard]] std::size_t size() const { return size_; }
  /// Refuses a file that ends before these bytes.
  void require(std::size_t offset, std::size_t bytes) const;
  void read(std::size_t offset, std::size_t bytes, void* target) const;
  /// The first `bytes`, or all of a shorter file.
  [[nodiscard]] std::string head(std::size_t bytes) const;

 private:
  Path path_;
  std::shared_ptr<std::FILE> file_;
  std::size_t size_ = 0;
};

/// A new file. It is complete only once `close` has returned.
class OutputFile {
 public:
  explicit OutputFile(Path path);

  void write(const void* bytes, std::size_t count);
  void write(std::string_view bytes) { write(bytes.data(), bytes.size()); }
  void close();

 private:
  Path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

}  // namespace biokern::io
