// `align`: exact alignment of the records of two files, or of sequences in memory.
#pragma once

#include "tasks/align/shards.hpp"
#include "tasks/task.hpp"

namespace biokern::tasks {

/// `compute` streams the text: to the result folder, or without one to `file` or `standard_output`.
class Align : public Task {
 public:
  Align()
      : Task({"align", "Align DNA or protein sequences exactly, or search for each one's best hits",
              "biokern align reads.fq.gz windows.fa --paired --match 2 --mismatch -4 --gap-open 6 --gap-extend 2 "
              "--format sam",
              false}) {}

  void read(Run& run) override;
  void compute(Run& run) override;

  AlignmentJob job;
  /// It appears whole or not at all.
  io::Path file;
  io::TextSink standard_output;

 private:
  OptionList describe_positionals() override;
  OptionList describe_flags() override;

  Shard shard_;
};

/// `align::pairwise`, with a matrix that may be a file.
[[nodiscard]] align::Result align_in_memory(Context& context, align::Sequences queries, align::Sequences targets,
                                            align::Options options);

struct HitTable {
  align::Hits found;
  /// As the column shows them.
  std::vector<std::string> cigars;
  /// Queries and targets are given by their numbers. The column of CIGARs only keeps their place.
  Table table;
};

/// The same for `align::search`, with the columns of the command. Without targets, the queries meet each other.
[[nodiscard]] HitTable search_in_memory(Context& context, align::Sequences queries,
                                        std::optional<align::Sequences> targets, align::Options options,
                                        const io::Columns& chosen);

}  // namespace biokern::tasks
