// Streaming two sequence files of any size through the aligner, a batch at a time.
#pragma once

#include "biokern/io/align.hpp"
#include "io/align/columns.hpp"
#include "io/files.hpp"

namespace biokern::tasks {

enum class AlignmentFormat : std::uint8_t { tsv, paf, sam, pair, blast6, matrix };

struct AlignmentStreamOptions {
  AlignmentFormat format = AlignmentFormat::tsv;
  /// Writes M for both = and X.
  bool cigar_m = false;
  /// The most pairs in memory at once.
  std::int64_t batch_size = 1 << 20;
  /// Longer records are refused.
  std::int64_t max_length = (1 << 28) - 1;
  /// Of a table; empty for those that suit the options.
  io::Columns columns;
};

[[nodiscard]] OptionList describe(AlignmentStreamOptions& options);

struct AlignmentJob {
  /// FASTA or FASTQ.
  io::Path queries;
  /// Empty to align the queries with each other.
  io::Path targets;
  align::Options options;
  AlignmentStreamOptions stream;

  [[nodiscard]] const io::Path& target_file() const { return targets.empty() ? queries : targets; }
  /// Whether a query's output depends on all its targets, so that a Part must have them all.
  [[nodiscard]] bool needs_whole_rows() const;
};

/// The records whose pairs are aligned.
struct Part {
  static constexpr Range kAll{0, std::numeric_limits<Index>::max()};

  Range queries = kAll;
  Range targets = kAll;
};

enum class Writes : std::uint8_t { nothing, header, pairs, header_and_pairs };

/// Hands the text to `sink` in input order, without a footer. Returns the settings: automatic scoring follows the
/// part's leading letters, whatever the batch size. Throws InvalidInput; earlier batches have then been written.
align::Options align_part(Context& context, const AlignmentJob& job, const io::TextSink& sink, Part part,
                          Writes writes);

[[noreturn]] void refuse_unequal(const io::Path& queries, Index query_count, const io::Path& targets,
                                 Index target_count);

}  // namespace biokern::tasks
