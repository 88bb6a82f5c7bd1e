// The text of a job's hits, in any format.
#pragma once

#include "io/align/emboss.hpp"
#include "tasks/align/blocks.hpp"
#include "tasks/align/stream.hpp"

namespace biokern::tasks {

/// Hits, and the records that they count among.
struct Batch {
  std::span<const io::Sequence> queries;
  std::span<const io::Sequence> targets;
  std::span<const align::Hit> hits;
  /// For each query, among all targets of the file and counted there.
  std::span<const align::Best> best;
  /// The number of the first of `targets` in the file; unused with `top`.
  Index first_target = 0;
  /// Whether these are the last hits of their queries.
  bool is_last = true;
};

class Writer {
 public:
  /// `settings` are resolved. Throws InvalidInput if they contradict the format or the columns.
  Writer(Context& context, const align::Options& settings, const AlignmentStreamOptions& stream,
         const io::TextSink& sink);

  [[nodiscard]] bool needs_cigars() const;
  /// Whether `Batch::best` matters.
  [[nodiscard]] bool needs_best() const;

  /// Learns what the header and E-values need of the targets, given their first block. It may read the whole file.
  void survey(const Blocks& targets, bool for_header);
  void write_header();
  void write(Batch batch);
  /// Warns if the output hides ties.
  void finish();

 private:
  [[nodiscard]] bool shows(io::Column column) const { return std::ranges::count(columns_, column) > 0; }
  void append(std::string& text, const Batch& batch, Index i) const;

  Context& context_;
  const AlignmentStreamOptions& stream_;
  const io::TextSink& sink_;
  io::HitStyle style_;
  io::Columns columns_;
  std::optional<io::PairStyle> pair_style_;
  std::string header_;
  Index hidden_ties_ = 0;
};

}  // namespace biokern::tasks
