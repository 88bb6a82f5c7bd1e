// Where the alignment tasks write.
#pragma once

#include <optional>

#include "biokern/io/align.hpp"
#include "io/staging.hpp"

namespace biokern::tasks {

/// Standard output for an empty path. A regular file appears only with `commit`; a pipe or device is written directly.
class Destination {
 public:
  Destination(const io::Path& path, const std::vector<io::Path>& inputs, io::TextSink standard_output)
      : standard_output_(std::move(standard_output)) {
    if (path.empty() || path == "/dev/stdout") return;
    if (!is_other(status(path))) staged_.emplace(path, inputs);
    file_.emplace(staged_ ? staged_->path() : path);
  }

  [[nodiscard]] io::TextSink sink() {
    return [this](std::string_view text) { file_ ? file_->write(text) : standard_output_(text); };
  }

  void commit() {
    if (file_) file_->close();
    if (staged_) staged_->commit();
  }

 private:
  io::TextSink standard_output_;
  std::optional<io::StagedFile> staged_;
  std::optional<io::OutputFile> file_;
};

}  // namespace biokern::tasks
