// Streaming two sequence files through the aligner.
#include <algorithm>

#include "core/parallel.hpp"
#include "io/align/blocks.hpp"
#include "io/align/emboss.hpp"

namespace biokern::io {
namespace {

/// A batch's CIGARs consume at most this many letters, which bounds their memory.
constexpr Index kTracedLetters = Index{256} << 20;

constexpr Range kAllRecords{0, std::numeric_limits<Index>::max()};

/// The records whose pairs are aligned.
struct Part {
  Range queries = kAllRecords;
  Range targets = kAllRecords;
};

[[noreturn]] void refuse_unequal(const Path& queries, Index query_count, const Path& targets, Index target_count) {
  refuse(
      "--paired needs equal numbers of records, but {} has {} and {} has {}; without it, every query meets every "
      "target",
      queries.string(), query_count, targets.string(), target_count);
}

class Stream {
 public:
  Stream(Context& context, const Path& queries, const Path& targets, align::Options options,
         const AlignmentStreamOptions& stream, const TextSink& sink, Part part = {})
      : context_(context),
        options_(std::move(options)),
        stream_(stream),
        sink_(sink),
        queries_(queries, stream.max_length, part.queries),
        targets_(targets, stream.max_length, part.targets) {}

  enum class Writes : std::uint8_t { nothing, header, pairs, header_and_pairs };

  /// Returns the settings, which follow the first batch. Without pairs to write, it reads no further.
  align::Options run(Writes writes) {
    owes_header_ = writes == Writes::header || writes == Writes::header_and_pairs;
    writes_pairs_ = writes == Writes::pairs || writes == Writes::header_and_pairs;
    options_.paired ? run_paired() : run_grid();
    return options_;
  }

 private:
  void run_paired() {
    // Larger batches would gain nothing: reading takes longer than aligning.
    const Index count = std::min<Index>(stream_.batch_size, 1 << 16);
    while (queries_.has_more()) {
      parallel_tasks(context_, 2, [&](Index side, int /*worker*/) {
        (side == 0 ? queries_ : targets_).advance(count, kBlockLetters / 4);
      });
      const Index pairs = std::min(queries_.size(), targets_.size());
      queries_.shorten(pairs);
      targets_.shorten(pairs);
      if (queries_.has_more() != targets_.has_more()) {
        refuse_unequal(queries_.path(), queries_.count_all(), targets_.path(), targets_.count_all());
      }
      if (!align_batch()) return;
    }
  }

  void run_grid() {
    targets_.advance(stream_.batch_size, kBlockLetters);
    if (!targets_.has_more()) {
      const Index count = std::max<Index>(stream_.batch_size / targets_.size(), 1);
      // Each query adds its own letters for every target, and all of theirs once.
      const Index most_letters =
          options_.score_only ? kBlockLetters : std::clamp<Index>(kTracedLetters / targets_.size(), 1, kBlockLetters);
      while (queries_.has_more()) {
        queries_.advance(count, most_letters, options_.score_only ? 0 : targets_.total_letters() / targets_.size());
        if (!align_batch()) return;
      }
      return;
    }
    // Input order then takes one query at a time through all the targets.
    while (true) {
      queries_.advance(1, kBlockLetters);
      if (queries_.has_more()) targets_.require_rereadable();
      while (align_batch() && targets_.has_more()) targets_.advance(stream_.batch_size, kBlockLetters);
      if (!writes_pairs_ || !queries_.has_more()) return;
      targets_.rewind();
      targets_.advance(stream_.batch_size, kBlockLetters);
    }
  }

  [[nodiscard]] std::string header() const {
    if (stream_.format == AlignmentFormat::tsv) return std::string(kTsvHeader);
    if (stream_.format == AlignmentFormat::paf) return {};
    if (stream_.format == AlignmentFormat::pair) return emboss_header("biokern", {}, "srspair", "stdout");
    SamHeader sam;
    if (targets_.has_more()) {
      targets_.require_rereadable();
      SequenceReader reader(targets_.path(), stream_.max_length);
      for (Sequence target; reader.next(target);) sam.add(target);
    } else {
      for (const Sequence& target : targets_.records()) sam.add(target);
    }
    return sam.text("biokern");
  }

  align::Result aligned_batch() {
    try {
      return align::pairwise(context_, queries_.letters(), targets_.letters(), options_);
    } catch (const align::UnknownLetter& error) {
      const Blocks& side = error.in_query ? queries_ : targets_;
      refuse_file(side.path(), "record {} ({}) {}", side.first() + error.index + 1, side.records()[error.index].id,
                  error.fault);
    }
  }

  /// Returns whether to go on.
  bool align_batch() {
    const align::Result result =
        writes_pairs_ ? aligned_batch()
                      : align::Result{.settings = align::resolve(options_, queries_.letters(), targets_.letters())};
    options_ = result.settings;
    if (std::exchange(owes_header_, false)) sink_(header());
    if (!writes_pairs_) return false;
    const CigarStyle style{options_.free_ends, stream_.cigar_m};
    const PairStyle pair_style(options_);
    const auto append = [&](std::string& text, Index i) {
      const Aligned aligned{queries_.records()[options_.paired ? i : i / targets_.size()],
                            targets_.records()[i % targets_.size()], result.scores[i],
                            options_.score_only ? align::CigarView() : result.cigars[i]};
      switch (stream_.format) {
        case AlignmentFormat::tsv:
          return append_tsv(text, aligned, style);
        case AlignmentFormat::paf:
          return append_paf(text, aligned, style);
        case AlignmentFormat::sam:
          return append_sam(text, aligned, style);
        case AlignmentFormat::pair:
          return append_pair(text, aligned, pair_style);
      }
    };
    write_in_order(context_, std::ssize(result.scores), append, sink_);
    return true;
  }

  Context& context_;
  align::Options options_;
  const AlignmentStreamOptions& stream_;
  const TextSink& sink_;
  Blocks queries_;
  Blocks targets_;
  bool owes_header_ = false;
  bool writes_pairs_ = false;
};

/// The options with their matrix loaded.
align::Options prepare(align::Options options, AlignmentStreamOptions stream) {
  validate(describe(stream));
  if (options.score_only && stream.format != AlignmentFormat::tsv) {
    refuse("only the format tsv can do without the alignment; leave out --score-only or --format");
  }
  load_matrix(options);
  return options;
}

Index count_records(Context& context, const Path& path, Index max_length) {
  require_file(path);
  if (!is_regular_file(path)) refuse_file(path, "is a pipe, but a shard reads it twice; save it as a file first");
  SequenceReader reader(path, max_length);
  Index count = 0;
  for (Sequence record; reader.next(record); ++count) context.check_cancelled();
  return count;
}

/// Consecutive `pairs` of a grid with one query a row: the end of a row, whole rows, and the start of a row.
std::vector<Part> parts_of_grid(Range pairs, Index targets) {
  std::vector<Part> parts;
  while (pairs.size() > 0) {
    const Index query = pairs.begin / targets;
    const Index target = pairs.begin % targets;
    const Index rows = target == 0 ? std::max<Index>(pairs.size() / targets, 1) : 1;
    parts.push_back({{query, query + rows}, {target, std::min(targets, target + pairs.size())}});
    pairs.begin += rows * parts.back().targets.size();
  }
  return parts;
}

}  // namespace

OptionList describe(AlignmentStreamOptions& options) {
  return {choice("format", options.format, {"tsv", "paf", "sam", "pair"}, "Output format; pair is that of EMBOSS"),
          option("cigar-m", options.cigar_m, "Write M in CIGARs instead of = and X"),
          option("batch-size", options.batch_size, "The most pairs in memory at once", between(1, 1 << 28)),
          option("max-length", options.max_length, "Refuse records with more letters", between(1, (1 << 28) - 1))};
}

void load_matrix(align::Options& options) {
  const Path path = options.matrix;
  if (options.custom_matrix || path.empty() || align::built_in_matrix(options.matrix)) return;
  if (!exists(path) && !path.has_parent_path()) return;
  const InputFile file(path);
  options.custom_matrix = align::parse_matrix(file.head(1 << 20), options.matrix);
}

align::Options align_files(Context& context, const Path& queries, const Path& targets, const align::Options& options,
                           const AlignmentStreamOptions& stream, const TextSink& sink) {
  align::Options used =
      Stream(context, queries, targets, prepare(options, stream), stream, sink).run(Stream::Writes::header_and_pairs);
  if (stream.format == AlignmentFormat::pair) sink(kEmbossFooter);
  return used;
}

align::Options align_shard(Context& context, const Path& queries, const Path& targets, const align::Options& options,
                           const AlignmentStreamOptions& stream, Index index, Index count, const TextSink& sink) {
  if (index < 0 || index >= count || count > 1 << 30) refuse("there is no shard {} of {}", index, count);
  align::Options used = prepare(options, stream);
  std::array<Index, 2> records{};
  parallel_tasks(context, 2, [&](Index side, int /*worker*/) {
    records.at(side) = count_records(context, side == 0 ? queries : targets, stream.max_length);
  });
  if (options.paired && records[0] != records[1]) refuse_unequal(queries, records[0], targets, records[1]);
  // Automatic scoring and the header follow the start of the whole job, whichever shard this is.
  used = Stream(context, queries, targets, used, stream, sink)
             .run(index == 0 ? Stream::Writes::header : Stream::Writes::nothing);

  const Index all = options.paired ? records[0] : records[0] * records[1];
  const auto start_of = [&](Index shard) { return all / count * shard + std::min(all % count, shard); };
  const Range pairs{start_of(index), start_of(index + 1)};
  const bool is_diagonal = options.paired && pairs.size() > 0;
  for (const Part& part : is_diagonal ? std::vector{Part{pairs, pairs}} : parts_of_grid(pairs, records[1])) {
    Stream(context, queries, targets, used, stream, sink, part).run(Stream::Writes::pairs);
  }
  if (stream.format == AlignmentFormat::pair && index == count - 1) sink(kEmbossFooter);
  return used;
}

}  // namespace biokern::io
