// Sharing an image's rows among threads.
#pragma once

#include <algorithm>

#include "core/parallel.hpp"

namespace biokern::ops::cpu {

/// Calls `body` on ranges of rows, each with enough pixels to be worth a thread.
inline void for_rows(Context& context, Shape shape, FunctionRef<void(Range)> body) {
  parallel_for(context, shape.y, std::max<Index>(1, (Index{1} << 16) / shape.x), body);
}

}  // namespace biokern::ops::cpu
