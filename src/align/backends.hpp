// The back ends of alignment. Each answers the job's pending pairs.
#pragma once

#include "align/job.hpp"
#include "core/dispatch.hpp"

namespace biokern::align {

namespace reference {
void align(Context& context, Job& job);
}

namespace cpu {
/// Answers the pairs that are similar enough for the wavefront, and leaves the others pending.
void align_similar(Context& context, Job& job);
void align(Context& context, Job& job);
}  // namespace cpu

namespace gpu {
void align(cuda::Gpu& gpu, Job& job);
}

}  // namespace biokern::align
