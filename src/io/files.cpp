#include "io/files.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "biokern/io/read.hpp"
#include "biokern/io/write.hpp"
#include "core/text.hpp"
#include "io/input_watch.hpp"

namespace biokern::io {

namespace fs = std::filesystem;

void refuse_truncated(const Path& path) {
  refuse_file(path, "the data ends early; the file is incomplete, so copy or export it again");
}

void fail_writing(const Path& path) {
  fail("cannot write {}: {}", path.string(), errno != 0 ? std::strerror(errno) : "the format's library failed");
}

void require_file(const Path& path) {
  note_input(path);
  if (access(path.c_str(), R_OK) != 0) {
    if (errno == ENOENT) throw MissingFile(say("{}: no such file; check the path", path.string()));
    refuse_file(path, "cannot be read: {}; check the path and its permissions", std::strerror(errno));
  }
  if (fs::is_directory(path)) refuse_file(path, "is a folder; name a file");
  if (fs::is_regular_file(path) && fs::is_empty(path)) refuse_file(path, "the file is empty; copy or export it again");
}

std::string extension_of(const Path& path) {
  const std::string last = lower_case(path.extension().string());
  return last == ".gz" ? lower_case(path.stem().extension().string()) + last : last;
}

InputFile::InputFile(Path path) : path_(std::move(path)) {
  require_file(path_);
  if (!fs::is_regular_file(path_)) refuse_file(path_, "is a pipe or device; save its content to a file first");
  std::FILE* file = std::fopen(path_.c_str(), "rbe");
  if (!file) refuse_file(path_, "cannot be read: {}", std::strerror(errno));
  file_.reset(file, std::fclose);
  size_ = fs::file_size(path_);
}

void InputFile::require(std::size_t offset, std::size_t bytes) const {
  if (offset > size_ || bytes > size_ - offset) refuse_truncated(path_);
}

void InputFile::read(std::size_t offset, std::size_t bytes, void* target) const {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t count =
        pread(fileno(file_.get()), static_cast<char*>(target) + done, bytes - done, static_cast<off_t>(offset + done));
    if (count == 0) refuse_truncated(path_);
    if (count < 0) refuse_file(path_, "cannot be read: {}", std::strerror(errno));
    done += static_cast<std::size_t>(count);
  }
}

std::string InputFile::head(std::size_t bytes) const {
  std::string text(std::min(bytes, size_), '\0');
  read(0, text.size(), text.data());
  return text;
}

OutputFile::OutputFile(Path path) : path_(std::move(path)), file_(std::fopen(path_.c_str(), "wbe"), std::fclose) {
  if (!file_) fail_writing(path_);
}

void OutputFile::write(const void* bytes, std::size_t count) {
  if (count > 0 && std::fwrite(bytes, 1, count, file_.get()) != count) fail_writing(path_);
}

void OutputFile::close() {
  if (std::fclose(file_.release()) != 0) fail_writing(path_);
}

std::string read_bytes(const Path& path) {
  const InputFile file(path);
  return file.head(file.size());
}

void write_bytes(const Path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.close();
}

}  // namespace biokern::io
