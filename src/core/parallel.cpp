#include "core/parallel.hpp"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <exception>

#include "core/runtime.hpp"

namespace biokern {

void parallel_for(Context& context, Index count, Index grain, FunctionRef<void(Range)> body) {
  if (count <= 0) return;
  context.check_cancelled();
  if (count <= grain || context.threads() == 1) {
    body({0, count});
    return;
  }
  context.runtime().arena.execute([&] {
    const tbb::blocked_range<Index> all(0, count, static_cast<std::size_t>(std::max<Index>(grain, 1)));
    // Isolation keeps a waiting thread from starting another task of an outer loop inside this one.
    tbb::this_task_arena::isolate(
        [&] { tbb::parallel_for(all, [&](const auto& part) { body({part.begin(), part.end()}); }); });
  });
}

void parallel_tasks(Context& context, Index count, FunctionRef<void(Index, int)> body) {
  std::atomic<Index> next = 0;
  std::mutex mutex;
  Index failed_task = count;
  std::exception_ptr failure;
  parallel_for(context, std::min<Index>(count, context.threads()), 1, [&](Range workers) {
    for (Index task = next++; task < count; task = next++) {
      try {
        context.check_cancelled();
        body(task, static_cast<int>(workers.begin));
      } catch (...) {
        next = count;
        const std::scoped_lock lock(mutex);
        if (task < failed_task) {
          failed_task = task;
          failure = std::current_exception();
        }
      }
    }
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace biokern
