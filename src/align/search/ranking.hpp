// The hits that one query keeps.
#pragma once

#include <algorithm>

#include "align/job.hpp"

namespace biokern::align {

/// A target with its score on the query's better strand.
struct Candidate {
  Score score;
  std::uint32_t target;
  bool reverse;
  /// Only where it had to be traced for its identity.
  Cigar cigar;

  [[nodiscard]] bool outranks(const Candidate& other) const {
    return score != other.score ? score > other.score : target < other.target;
  }
};

class Ranking {
 public:
  Ranking(Index top, Score least) : top_(top), floor_(least) {}

  /// Lower scores can neither be kept nor tie for the best.
  [[nodiscard]] Score floor() const { return floor_; }
  /// How many targets share the best score.
  [[nodiscard]] Index ties() const { return ties_; }

  void admit(Candidate candidate) {
    if (candidate.score < floor_) return;
    if (candidate.score > best_) ties_ = 0;
    best_ = std::max(best_, candidate.score);
    ties_ += candidate.score == best_ ? 1 : 0;
    kept.push_back(std::move(candidate));
    if (std::ssize(kept) / 2 > top_) trim();
  }

  /// Drops all but the top, and raises the floor to the last of those.
  void trim() {
    if (std::ssize(kept) < top_) return;
    std::ranges::nth_element(kept, kept.begin() + (top_ - 1), &Candidate::outranks);
    kept.resize(top_);
    floor_ = kept.back().score;
  }

  std::vector<Candidate> kept;

 private:
  Index top_;
  Score floor_;
  Score best_ = INT64_MIN;
  Index ties_ = 0;
};

}  // namespace biokern::align
