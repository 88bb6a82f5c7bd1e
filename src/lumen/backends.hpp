// The back ends of lumen tracing. Each follows the wall in every frame of a job.
#pragma once

#include "core/dispatch.hpp"
#include "core/function_ref.hpp"
#include "lumen/job.hpp"

namespace biokern::lumen {

/// Receives each frame's trace once, in any order and from any thread.
using TraceSink = FunctionRef<void(Index frame, const Trace& trace)>;

namespace reference {
void trace(Context& context, const Job& job, TraceSink sink);
}

namespace cpu {
void trace(Context& context, const Job& job, TraceSink sink);
}

namespace gpu {
void trace(cuda::Gpu& gpu, const Job& job, TraceSink sink);
}

}  // namespace biokern::lumen
