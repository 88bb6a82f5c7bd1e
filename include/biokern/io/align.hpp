// Aligning sequence files of any size, and writing the results as text.
#pragma once

#include <filesystem>
#include <functional>

#include "biokern/align.hpp"

namespace biokern::io {

enum class AlignmentFormat : std::uint8_t { tsv, paf, sam, pair };

struct AlignmentStreamOptions {
  AlignmentFormat format = AlignmentFormat::tsv;
  /// Writes M for both = and X.
  bool cigar_m = false;
  /// The most pairs in memory at once.
  std::int64_t batch_size = 1 << 20;
  /// Longer records are refused.
  std::int64_t max_length = (1 << 28) - 1;
};

[[nodiscard]] OptionList describe(AlignmentStreamOptions& options);

/// Receives consecutive parts of a text.
using TextSink = std::function<void(std::string_view)>;

/// Aligns two FASTA or FASTQ files a batch at a time, and hands the results to `sink` in input order.
///
/// Automatic scoring follows the first records, and is returned. Throws InvalidInput; earlier batches have then been
/// written.
align::Options align_files(Context& context, const std::filesystem::path& queries, const std::filesystem::path& targets,
                           const align::Options& options, const AlignmentStreamOptions& stream, const TextSink& sink);

/// The same for part `index` of `count`, which differ by at most one pair. The parts' texts, joined in order, are that
/// of `align_files`. Both files are read more than once, so neither can be a pipe.
align::Options align_shard(Context& context, const std::filesystem::path& queries, const std::filesystem::path& targets,
                           const align::Options& options, const AlignmentStreamOptions& stream, Index index,
                           Index count, const TextSink& sink);

/// If `options.matrix` names a file, loads it into `options.custom_matrix`. Built-in names win; write ./NAME for a
/// file.
void load_matrix(align::Options& options);

}  // namespace biokern::io
