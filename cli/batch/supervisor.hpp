// Running the workers in a child process, so that a file that crashes its decoder costs one row and not the batch.
#pragma once

#include "cli/batch/workers.hpp"

namespace biokern::cli::batch {

/// Brings every row of the job to an end, starting a new child whenever one dies or a row passes the time limit. Throws
/// Cancelled once the child has stopped, if `context` is cancelled.
///
/// This forks, so the process must not yet have started threads or CUDA.
void supervise(Context& context, const Job& job, const Board& board);

}  // namespace biokern::cli::batch
