// What a pair can score at most, at far less than the cost of aligning it.
//
// Each letter scores at most its best substitution, and the longer sequence's excess has to go into gaps. For
// nucleotides there is more: a word of the query that occurs nowhere in the target must hold an edit, so each of
// several such words that do not overlap takes its toll.
#pragma once

#include "align/job.hpp"

namespace biokern::align {

class ScoreBounds {
 public:
  /// For every pair of the job's sequences, or with `paired` for query q and target q modulo their number.
  ScoreBounds(Context& context, const Job& job, bool paired);

  /// Whether absent words count under this scoring.
  [[nodiscard]] static bool uses_words(const Job& job);

  [[nodiscard]] Score most(std::uint32_t query, std::uint32_t target) const;
  /// The least score of an alignment with that identity; Job::kNoFloor if there is no such bound.
  [[nodiscard]] Score least_with(double identity, std::uint32_t query, std::uint32_t target) const;

 private:
  struct Facts {
    /// The sum of each letter's best substitution, or 0 where that is more.
    Score ideal = 0;
    /// Letters other than A, C, G and T.
    int others = 0;
  };

  void count_absent_words(Context& context);
  [[nodiscard]] Index place(Index query, Index target) const {
    return paired_ ? query : query * job_.targets.size() + target;
  }

  const Job& job_;
  bool paired_;
  std::vector<Facts> queries_;
  std::vector<Facts> targets_;
  int word_length_ = 0;
  /// What an absent word costs at least; and the same if an odd letter of the target explains it.
  Score toll_ = 0;
  Score odd_toll_ = 0;
  /// Absent words that may straddle a cheap end of the query.
  int spared_ = 0;
  Pooled<std::uint16_t> absent_;
};

}  // namespace biokern::align
