// Locks between the threads and processes that share a batch's folder. They end with their process.
#pragma once

#include <functional>
#include <memory>

#include "io/files.hpp"

namespace biokern::cli::batch {

/// The lock of one name. All names are bytes of one file, so a cohort of any size needs no more files for them.
class Lock {
 public:
  Lock(io::Path file, std::string_view name);

  /// False if another holds it. Once taken, it is held until this object goes.
  [[nodiscard]] bool try_take();
  /// Waits for it, and calls `while_waiting` now and then, which may throw.
  void take(const std::function<void()>& while_waiting);

 private:
  io::Path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::uint32_t offset_;
};

}  // namespace biokern::cli::batch
