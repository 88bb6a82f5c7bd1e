// The traceback of local alignments, from three passes that need little memory.
//
// The first finds the score and where the alignment ends in the target. The second does the same on both sequences
// reversed from there, which gives the start. That stretch of the target is then aligned whole, with free query ends.
#pragma once

#include "align/job.hpp"

namespace biokern::align {

/// Gives each pending pair its score and CIGAR.
void trace_locally(Context& context, Job& job);

}  // namespace biokern::align
