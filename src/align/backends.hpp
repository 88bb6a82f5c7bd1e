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
/// As `align::shortlist`, choosing on the GPU. Empty, with nothing done, if the pairs have to be listed.
[[nodiscard]] std::optional<std::vector<Scored>> shortlist(cuda::Gpu& gpu, Job& job, Index keep, Score least);
/// The scores of paired nucleotides under `result.settings`, with the host's work and the GPU's overlapped. Returns the
/// pairs that it leaves out: long or empty ones, and those with rare or unknown letters.
[[nodiscard]] std::vector<std::uint32_t> score_streamed(cuda::Gpu& gpu, Sequences queries, Sequences targets,
                                                        Result& result);
}  // namespace gpu

}  // namespace biokern::align
