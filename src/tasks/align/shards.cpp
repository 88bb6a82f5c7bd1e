#include "tasks/align/shards.hpp"

#include "biokern/io/sequences.hpp"
#include "core/parallel.hpp"

namespace biokern::tasks {
namespace {

Index count_records(Context& context, const io::Path& path, Index max_length) {
  io::require_file(path);
  if (!is_regular_file(path)) io::refuse_file(path, "is a pipe, but a shard reads it twice; save it as a file first");
  io::SequenceReader reader(path, max_length);
  Index count = 0;
  for (io::Sequence record; reader.next(record); ++count) context.check_cancelled();
  return count;
}

/// Consecutive `pairs` of a grid with one query a row: the end of a row, whole rows, and the start of a row.
std::vector<Part> parts_of_grid(Range pairs, Index targets) {
  std::vector<Part> parts;
  while (pairs.size() > 0) {
    const Index query = pairs.begin / targets;
    const Index target = pairs.begin % targets;
    const Index rows = target == 0 ? std::max<Index>(pairs.size() / targets, 1) : 1;
    const Range columns{target, std::min(targets, target + pairs.size())};
    parts.push_back({{query, query + rows}, columns.size() == targets ? Part::kAll : columns});
    pairs.begin += rows * columns.size();
  }
  return parts;
}

}  // namespace

align::Options align_shard(Context& context, AlignmentJob job, const io::TextSink& sink, Shard shard) {
  if (shard.count > 1 << 30) refuse("there is no shard {} of {}", shard.index, shard.count);
  std::array<Index, 2> records{};
  parallel_tasks(context, 2, [&](Index side, int /*worker*/) {
    records.at(side) = count_records(context, side == 0 ? job.queries : job.target_file(), job.stream.max_length);
  });
  const bool is_paired = job.options.paired;
  if (is_paired && records[0] != records[1]) refuse_unequal(job.queries, records[0], job.targets, records[1]);
  // Automatic scoring and the header follow the start of the whole job, whichever shard this is.
  job.options = align_part(context, job, sink, {}, shard.index == 0 ? Writes::header : Writes::nothing);

  const bool by_queries = is_paired || job.needs_whole_rows();
  const Index all = by_queries ? records[0] : records[0] * records[1];
  const auto start_of = [&](Index i) { return all / shard.count * i + std::min(all % shard.count, i); };
  const Range pairs{start_of(shard.index), start_of(shard.index + 1)};
  if (pairs.size() == 0) return job.options;
  const Part rows{pairs, is_paired ? pairs : Part::kAll};
  for (const Part& part : by_queries ? std::vector{rows} : parts_of_grid(pairs, records[1]))
    align_part(context, job, sink, part, Writes::pairs);
  return job.options;
}

}  // namespace biokern::tasks
