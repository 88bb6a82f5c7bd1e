// Warnings about alignments that are the best there is, and yet unlikely to be what the user is after.
#pragma once

#include "biokern/align/search.hpp"

namespace biokern::tasks {

/// Looks at the first queries of a job: whether anything aligns, and whether their other strand would.
class Review {
 public:
  /// `settings` are resolved.
  Review(Context& context, align::Options settings) : context_(context), settings_(std::move(settings)) {}

  /// How many queries of the next batch it still wants to see.
  [[nodiscard]] Index wanted() const { return kMostQueries - judged_; }
  /// Tells of a good hit of that query of the batch. The best one counts.
  void note(Index query, std::string_view query_letters, std::string_view target_letters, double score);
  /// The same for all of them.
  void note(align::Sequences queries, align::Sequences targets, const align::Hits& found);
  /// Ends the batch. The other strand of a few poor queries is tried against `targets`.
  void judge(align::Sequences queries, align::Sequences targets);
  /// Warns.
  void finish();

 private:
  static constexpr Index kMostQueries = 1000;

  struct Seen {
    std::optional<double> score;
    /// 1 for a flawless alignment of the shorter sequence, and about 0 for chance.
    double quality = 0;
    Index letters = 0;
  };

  [[nodiscard]] Seen measure(std::string_view query, std::string_view target, double score);
  void try_other_strand(align::Sequences queries, align::Sequences targets, std::span<const Index> suspects);

  Context& context_;
  align::Options settings_;
  /// For each letter, its score against itself; empty until needed.
  std::vector<double> ideals_;
  /// What a mismatch takes from a match, as a share of that.
  double mismatch_loss_ = 0;
  std::vector<Seen> batch_;
  Index judged_ = 0;
  Index with_hits_ = 0;
  Index poor_ = 0;
  bool has_literal_codes_ = false;
  Index tried_ = 0;
  Index flipped_ = 0;
};

}  // namespace biokern::tasks
