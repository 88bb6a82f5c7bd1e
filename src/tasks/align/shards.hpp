// One of several parts of an alignment job.
#pragma once

#include "tasks/align/stream.hpp"
#include "tasks/shard.hpp"

namespace biokern::tasks {

/// As `align_part`, for shards that differ by at most one pair, or by one query if that needs its whole row. Their
/// texts, joined in order, are that of the whole job. Both files are read more than once, so neither can be a pipe.
align::Options align_shard(Context& context, AlignmentJob job, const io::TextSink& sink, Shard shard);

}  // namespace biokern::tasks
