#include "tasks/align/stream.hpp"

#include <algorithm>

#include "core/parallel.hpp"
#include "io/align/emboss.hpp"
#include "tasks/align/blocks.hpp"

namespace biokern::tasks {
namespace {

/// A batch's CIGARs consume at most this many letters, which bounds their memory.
constexpr Index kTracedLetters = Index{256} << 20;

class Stream {
 public:
  Stream(Context& context, const io::Path& queries, const io::Path& targets, align::Options options,
         const AlignmentStreamOptions& stream, const io::TextSink& sink, Part part)
      : context_(context),
        options_(std::move(options)),
        stream_(stream),
        sink_(sink),
        queries_(queries, stream.max_length, part.queries),
        targets_(targets, stream.max_length, part.targets),
        has_every_target_(part.targets == Part::kAll) {}

  /// Returns the settings. Without pairs to write, it reads no further than the first batch.
  align::Options run(Writes writes) {
    options_ =
        align::resolve(options_, queries_.leading(align::kLettersJudged), targets_.leading(align::kLettersJudged));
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
    if (stream_.format == AlignmentFormat::tsv) return std::string(io::kTsvHeader);
    if (stream_.format == AlignmentFormat::paf) return {};
    if (stream_.format == AlignmentFormat::pair) return io::emboss_header("biokern", {}, "srspair", "stdout");
    io::SamHeader sam;
    if (targets_.has_more()) {
      targets_.require_rereadable();
      io::SequenceReader reader(targets_.path(), stream_.max_length);
      for (io::Sequence target; reader.next(target);) sam.add(target, std::ssize(target.letters));
    } else {
      for (const io::Sequence& target : targets_.records()) sam.add(target, std::ssize(target.letters));
    }
    return sam.text("biokern");
  }

  align::Result aligned_with(const Blocks& targets, const align::Options& options) {
    try {
      return align::pairwise(context_, queries_.letters(), targets.letters(), options);
    } catch (const align::UnknownLetter& error) {
      const Blocks& side = error.in_query ? queries_ : targets;
      io::refuse_file(side.path(), "record {} ({}) {}", side.first() + error.index + 1, side.records()[error.index].id,
                      error.fault);
    }
  }

  /// For each query of the batch, the number in the whole file of the first target that scores best: SAM's primary.
  const std::vector<Index>& best_targets(const align::Result& result) {
    if (std::exchange(ranked_from_, queries_.first()) == queries_.first()) return best_targets_;
    std::vector<double> best(queries_.size(), -std::numeric_limits<double>::infinity());
    best_targets_.assign(queries_.size(), 0);
    const auto rank = [&](const align::Result& scored, const Blocks& targets) {
      for (Index i = 0; i < std::ssize(scored.scores); ++i) {
        const Index query = i / targets.size();
        if (scored.scores[i] <= best[query]) continue;
        best[query] = scored.scores[i];
        best_targets_[query] = targets.first() + i % targets.size();
      }
    };
    if (has_every_target_ && !targets_.has_more()) {
      rank(result, targets_);
      return best_targets_;
    }
    targets_.require_rereadable();
    align::Options scores_only = options_;
    scores_only.score_only = true;
    for (Blocks all(targets_.path(), stream_.max_length, Part::kAll); all.has_more();) {
      all.advance(stream_.batch_size, kBlockLetters);
      rank(aligned_with(all, scores_only), all);
    }
    return best_targets_;
  }

  /// Returns whether to go on.
  bool align_batch() {
    const align::Result result = writes_pairs_ ? aligned_with(targets_, options_) : align::Result{};
    if (std::exchange(owes_header_, false)) sink_(header());
    if (!writes_pairs_) return false;
    const io::CigarStyle style{options_.free_ends, stream_.cigar_m};
    const io::PairStyle pair_style(options_);
    const bool ranks = stream_.format == AlignmentFormat::sam && !options_.paired;
    const std::span<const Index> best = ranks ? best_targets(result) : std::span<const Index>();
    const auto append = [&](std::string& text, Index i) {
      const io::Aligned aligned{queries_.records()[options_.paired ? i : i / targets_.size()],
                                targets_.records()[i % targets_.size()], result.scores[i],
                                options_.score_only ? align::CigarView() : result.cigars[i]};
      switch (stream_.format) {
        case AlignmentFormat::tsv:
          return io::append_tsv(text, aligned, style);
        case AlignmentFormat::paf:
          return io::append_paf(text, aligned, style);
        case AlignmentFormat::sam:
          return io::append_sam(
              text, aligned, style,
              {.is_secondary = ranks && best[i / targets_.size()] != targets_.first() + i % targets_.size()});
        case AlignmentFormat::pair:
          return io::append_pair(text, aligned, pair_style);
      }
    };
    io::write_in_order(context_, std::ssize(result.scores), append, sink_);
    return true;
  }

  Context& context_;
  align::Options options_;
  const AlignmentStreamOptions& stream_;
  const io::TextSink& sink_;
  Blocks queries_;
  Blocks targets_;
  bool has_every_target_;
  /// `best_targets_` is that of the batch of queries that starts here.
  Index ranked_from_ = -1;
  std::vector<Index> best_targets_;
  bool owes_header_ = false;
  bool writes_pairs_ = false;
};

}  // namespace

OptionList describe(AlignmentStreamOptions& options) {
  return {choice("format", options.format, {"tsv", "paf", "sam", "pair"}, "Output format; pair is that of EMBOSS"),
          option("cigar-m", options.cigar_m, "Write M in CIGARs instead of = and X"),
          option("batch-size", options.batch_size, "The most pairs in memory at once", between(1, 1 << 28)),
          option("max-length", options.max_length, "Refuse records with more letters", between(1, (1 << 28) - 1))};
}

void refuse_unequal(const io::Path& queries, Index query_count, const io::Path& targets, Index target_count) {
  refuse(
      "--paired needs equal numbers of records, but {} has {} and {} has {}; without it, every query meets every "
      "target",
      queries.string(), query_count, targets.string(), target_count);
}

align::Options align_part(Context& context, const AlignmentJob& job, const io::TextSink& sink, Part part,
                          Writes writes) {
  return Stream(context, job.queries, job.targets, job.options, job.stream, sink, part).run(writes);
}

}  // namespace biokern::tasks
