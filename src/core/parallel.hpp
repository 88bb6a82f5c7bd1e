// Threads for the CPU back ends. oneTBB stays behind this header, so that SIMD and CUDA sources compile quickly.
#pragma once

#include "biokern/core/context.hpp"
#include "biokern/core/geometry.hpp"
#include "core/function_ref.hpp"

namespace biokern {

/// Calls `body` on disjoint ranges that cover [0, count), on the context's threads. Calls may nest.
///
/// `grain` is the work threshold: ranges of that size or less are never split, and a count that small stays on the
/// calling thread. The ranges depend on scheduling, so results must not.
void parallel_for(Context& context, Index count, Index grain, FunctionRef<void(Range)> body);

/// Calls `body` once for each index below `count`, handing them out in rising order: for few, unequal tasks.
///
/// `worker` is below `context.threads()` and names scratch memory that no concurrent call of this loop uses. If several
/// calls throw, the exception of the lowest index is the one that leaves.
void parallel_tasks(Context& context, Index count, FunctionRef<void(Index task, int worker)> body);

}  // namespace biokern
