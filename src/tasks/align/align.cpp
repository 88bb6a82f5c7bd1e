#include "tasks/align/align.hpp"

#include "io/align/emboss.hpp"
#include "tasks/align/destination.hpp"
#include "tasks/run.hpp"

namespace biokern::tasks {

OptionList Align::describe_positionals() {
  return {option("query", job.queries, "FASTA or FASTQ, plain or gzipped; - for standard input").required(),
          option("target", job.targets, "The same").required()};
}

OptionList Align::describe_flags() {
  return describe(job.options) + describe(job.stream) +
         OptionList{
             shard_option(shard_, "Align only part I of N, from 0; the outputs joined by cat are the whole one")};
}

void Align::read(Run& run) {
  if (job.queries == "-" && job.targets == "-") refuse("only one of query and target can be standard input");
  for (io::Path* path : {&job.queries, &job.targets}) {
    if (*path != "-") continue;
    if (run.has_folder()) refuse("a result folder cannot record standard input; name a file");
    *path = "/dev/stdin";
  }
  if (job.options.score_only && job.stream.format != AlignmentFormat::tsv) {
    refuse("only the format tsv can do without the alignment; leave out --score-only or --format");
  }
  run.add_input("query", job.queries);
  run.add_input("target", job.targets);
  io::load_matrix(job.options);
}

void Align::compute(Run& run) {
  constexpr std::array kExtensions{"tsv", "paf", "sam", "txt"};
  const std::string name = fmt::format("alignments.{}", kExtensions.at(static_cast<std::size_t>(job.stream.format)));
  Destination destination(run.has_folder() ? run.file(name) : file, {job.queries, job.targets, job.options.matrix},
                          standard_output);
  const io::TextSink sink = destination.sink();
  const align::Options used = shard_.count == 1 ? align_part(run.context, job, sink, {}, Writes::header_and_pairs)
                                                : align_shard(run.context, job, sink, shard_);
  if (job.stream.format == AlignmentFormat::pair && shard_.index == shard_.count - 1) sink(io::kEmbossFooter);
  destination.commit();
  job.options = used;
}

align::Result align_in_memory(Context& context, align::Sequences queries, align::Sequences targets,
                              align::Options options) {
  io::load_matrix(options);
  return align::pairwise(context, queries, targets, options);
}

}  // namespace biokern::tasks
