#include "cli/batch/lock.hpp"

#include <fcntl.h>
#include <libdeflate.h>

#include <cstring>
#include <thread>

namespace biokern::cli::batch {

Lock::Lock(io::Path file, std::string_view name)
    : path_(std::move(file)),
      file_(std::fopen(path_.c_str(), "ae"), std::fclose),
      // Two names that meet on one byte only take turns. Old NFS servers have 31-bit offsets.
      offset_(libdeflate_crc32(0, name.data(), name.size()) >> 2) {
  if (!file_) io::fail_writing(path_);
}

bool Lock::try_take() {
  struct flock range{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = offset_, .l_len = 1};
  if (fcntl(fileno(file_.get()), F_OFD_SETLK, &range) == 0) return true;
  if (errno == EAGAIN || errno == EACCES) return false;
  fail("cannot lock {}: {}; choose an output on a file system that has locks", path_.string(), std::strerror(errno));
}

void Lock::take(const std::function<void()>& while_waiting) {
  while (!try_take()) {
    while_waiting();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

}  // namespace biokern::cli::batch
