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
/// The scores of paired sequences, a slice at a time: the host encodes one while the GPU works on the last.
[[nodiscard]] Result score_in_slices(cuda::Gpu& gpu, Sequences queries, Sequences targets, const Options& settings);
}  // namespace gpu

}  // namespace biokern::align
