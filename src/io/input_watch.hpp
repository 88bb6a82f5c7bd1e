// Learning which files a piece of work reads, those that other files name too.
#pragma once

#include <functional>

#include "io/files.hpp"

namespace biokern::io {

/// How many levels below a folder the readers look for its files, so how far a watch on that folder must reach.
inline constexpr int kDeepest = 4;

/// While it lives, `callback` hears of each file and folder that a reader on this thread is about to open.
/// Watches may nest, and all of them hear.
class InputWatch {
 public:
  explicit InputWatch(std::function<void(const Path&)> callback);
  InputWatch(const InputWatch&) = delete;
  InputWatch& operator=(const InputWatch&) = delete;
  ~InputWatch();

 private:
  friend void note_input(const Path& path);

  std::function<void(const Path&)> callback_;
  const InputWatch* outer_;
};

/// `require_file` and InputFile call this. A reader that lists a folder, or lets a library find a file, does so itself.
void note_input(const Path& path);

}  // namespace biokern::io
