// The strips of one pair on several threads, each following the one above at a distance.
#pragma once

#include <atomic>
#include <climits>
#include <thread>
#include <vector>

#include "core/parallel.hpp"

namespace biokern::align::cpu {

/// A strip's place between its neighbours.
class Turn {
 public:
  struct alignas(64) Progress {
    std::atomic<int> columns = 0;
  };

  Turn(const Progress* above, Progress& own) : above_(above), own_(own) {}
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  /// Also after an exception, so that the strips below never wait in vain.
  ~Turn() { pass(INT_MAX); }

  /// Returns once the strip above has written its lower edge before `column`.
  void await(int column) const {
    while (above_ && above_->columns.load(std::memory_order_acquire) < column) std::this_thread::yield();
  }
  void pass(int column) { own_.columns.store(column, std::memory_order_release); }

 private:
  const Progress* above_;
  Progress& own_;
};

/// Calls `slide(strip, turn, worker)` for each strip. They start in order, so the one that another waits for is
/// running.
inline void in_pipeline(Context& context, int strips, int threads, FunctionRef<void(int, Turn&, int)> slide) {
  std::vector<Turn::Progress> progress(strips);
  std::atomic<int> next = 0;
  parallel_tasks(context, std::min(threads, strips), [&](Index worker, int /*thread*/) {
    for (int strip = next++; strip < strips; strip = next++) {
      Turn turn(strip > 0 ? &progress[strip - 1] : nullptr, progress[strip]);
      try {
        slide(strip, turn, static_cast<int>(worker));
      } catch (...) {
        next = strips;
        throw;
      }
    }
  });
}

}  // namespace biokern::align::cpu
