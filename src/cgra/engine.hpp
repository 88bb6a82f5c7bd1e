// Running a graph. Sites play no part: every link takes the same time.
#pragma once

#include "biokern/cgra.hpp"

namespace biokern::cgra {

/// Runs `result.graph` on `result.memory` with every check, and fills in the cycles, the traffic and the activity.
void execute(Context& context, Result& result, const Machine& machine, const Options& options,
             const Observer& observer);

/// The cycles that a graph takes, without a look for hazards; infinite if it deadlocks or leaves its memory.
///
/// After `most_cycles` it stops, and projects the rest from how far its loops have come. With `restore`, it leaves
/// `memory` as it was.
[[nodiscard]] double try_out(Context& context, const Graph& graph, MemoryImage& memory, const Machine& machine,
                             Index most_cycles, bool restore);

}  // namespace biokern::cgra
