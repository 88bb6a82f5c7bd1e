#include "align/search/bounds.hpp"

#include <algorithm>
#include <bit>

#include "core/parallel.hpp"

namespace biokern::align {
namespace {

/// A bit for each of up to 64 targets.
using Targets = std::uint64_t;
constexpr int kGroup = 64;
constexpr int kLongestWord = 10;

/// Calls `visit(word, is_whole)` at each letter, with the word that ends there; whole ones have only the four bases.
template <class Visit>
void for_words(Codes codes, int length, Visit visit) {
  const unsigned mask = (1U << 2 * length) - 1;
  unsigned word = 0;
  int bases = 0;
  for (const Code code : codes) {
    word = (word << 2 | (code & 3U)) & mask;
    bases = code < kBases ? bases + 1 : 0;
    visit(word, bases >= length);
  }
}

/// Counts for 64 targets at once, with a plane for each binary digit. They stop at their largest value.
class Counters {
 public:
  void add(Targets ones) {
    for (Targets& plane : planes_) {
      if (ones == 0) return;
      ones &= std::exchange(plane, plane ^ ones);
    }
    for (Targets& plane : planes_) plane |= ones;
  }

  /// Writes the counts of the targets from `first` on.
  void read(int first, std::span<std::uint16_t> counts) const {
    std::ranges::fill(counts, 0);
    for (std::size_t digit = 0; digit < planes_.size(); ++digit) {
      const Targets plane = planes_[digit] >> first;
      for (std::size_t i = 0; plane != 0 && i < counts.size(); ++i) counts[i] |= (plane >> i & 1) << digit;
    }
  }

 private:
  std::array<Targets, 16> planes_{};
};

/// For each target, the most words of `query` that it lacks and that do not overlap. Taking each as early as possible
/// gives the most.
Counters absent_words(Codes query, int length, const Targets* holders) {
  Counters counters;
  std::array<Targets, kLongestWord> taken{};
  // Those that took a word at one of the latest `length` letters. None took two.
  Targets busy = 0;
  int slot = 0;
  for_words(query, length, [&](unsigned word, bool is_whole) {
    busy ^= taken[slot];
    taken[slot] = is_whole ? ~(holders[word] | busy) : 0;
    busy |= taken[slot];
    if (++slot < length) return;
    slot = 0;
    counters.add(busy);
  });
  for (int i = 0; i < slot; ++i) counters.add(taken[i]);
  return counters;
}

/// Whether the overhang at that end can cost less than an inner gap.
bool is_cheap(const Scheme& scheme, GapCost end) {
  return end.open < scheme.gap.open || end.extend < scheme.gap.extend;
}

}  // namespace

bool ScoreBounds::uses_words(const Job& job) {
  if (!job.shifted) return false;
  // Among proteins the same four codes are rare, and words of them rarer.
  const Options& settings = job.result.settings;
  return (settings.match || settings.ambiguity == Ambiguity::iupac) && job.scheme.substitution[0][0] >= 0;
}

ScoreBounds::ScoreBounds(Context& context, const Job& job, bool paired) : job_(job), paired_(paired) {
  const Scheme& scheme = job.scheme;
  const int letters = std::max({job.queries.letters, job.targets.letters, kBases});
  std::array<Score, kCodes> of_query{};
  std::array<Score, kCodes> of_target{};
  for (int a = 0; a < letters; ++a) {
    for (int b = 0; b < letters; ++b) {
      of_query[a] = std::max(of_query[a], scheme.substitution[a][b]);
      of_target[b] = std::max(of_target[b], scheme.substitution[a][b]);
    }
  }
  const auto facts_of = [&](const Encoded& side, const std::array<Score, kCodes>& ideals) {
    std::vector<Facts> facts(side.size());
    const bool is_even = std::all_of(ideals.begin(), ideals.begin() + kBases, [&](Score s) { return s == ideals[0]; });
    parallel_for(context, side.size(), 1 + (side.size() << 18) / side.bytes, [&](Range part) {
      for (Index i = part.begin; i < part.end; ++i) {
        Facts sum{.ideal = ideals[0] * side.lengths[i]};
        for (const Code code : is_even&& side.largest[i] < kBases ? Codes() : side[i]) {
          sum.ideal += ideals[code] - ideals[0];
          sum.others += code >= kBases ? 1 : 0;
        }
        facts[i] = sum;
      }
    });
    return facts;
  };
  queries_ = facts_of(job.queries, of_query);
  targets_ = facts_of(job.targets, of_target);
  if (!uses_words(job)) return;

  // A target should hold about a tenth of all words.
  const auto mean_length = static_cast<std::uint64_t>(job.targets.total / std::max<Index>(job.targets.size(), 1));
  word_length_ = std::clamp(static_cast<int>(std::bit_width(mean_length) + 4) / 2, 4, kLongestWord);
  const Score match = *std::min_element(of_query.begin(), of_query.begin() + kBases);
  const GapCost gap = scheme.gap;
  // A deletion lies inside one word; an insertion may touch two with two letters, and more if it spans those between.
  toll_ = std::min({gap.open, match + (gap.open + gap.extend) / 2, word_length_ * (match + gap.extend)});
  odd_toll_ = toll_;
  for (int a = 0; a < kBases; ++a) {
    for (int b = 0; b < letters; ++b) {
      Score& toll = b < kBases ? toll_ : odd_toll_;
      if (a != b) toll = std::min(toll, of_query[a] - scheme.substitution[a][b]);
    }
  }
  for (const GapCost end : {scheme.query_start, scheme.query_end}) {
    if (!is_cheap(scheme, end)) continue;
    ++spared_;
    toll_ = std::min(toll_, word_length_ * match);
  }
  odd_toll_ = std::min(odd_toll_, toll_);
  if (toll_ > 0) count_absent_words(context);
}

void ScoreBounds::count_absent_words(Context& context) {
  const Encoded& queries = job_.queries;
  const Encoded& targets = job_.targets;
  absent_ = {context, static_cast<std::size_t>(paired_ ? queries.size() : queries.size() * targets.size())};
  // With few groups of targets, the threads share out the queries too.
  const Index groups = divide_up<Index>(targets.size(), kGroup);
  const Index shares = paired_ ? 1 : std::clamp<Index>(context.threads() / groups, 1, 1 + queries.total / (1 << 16));
  std::vector<std::vector<Targets>> tables(context.threads());
  parallel_tasks(context, groups * shares, [&](Index task, int worker) {
    std::vector<Targets>& holders = tables[worker];
    holders.resize(std::size_t{1} << 2 * word_length_);
    const Index first = task / shares * kGroup;
    const int count = static_cast<int>(std::min<Index>(kGroup, targets.size() - first));
    Index letters = 0;
    for (int t = 0; t < count; ++t) {
      for_words(targets[first + t], word_length_,
                [&](unsigned word, bool is_whole) { holders[word] |= Targets{is_whole} << t; });
      letters += targets.lengths[first + t];
    }
    for (int t = 0; paired_ && t < count; ++t) {
      for (Index q = first + t; q < queries.size(); q += targets.size())
        absent_words(queries[q], word_length_, holders.data()).read(t, absent_.subspan(q, 1));
    }
    for (Index q = task % shares; !paired_ && q < queries.size(); q += shares)
      absent_words(queries[q], word_length_, holders.data()).read(0, absent_.subspan(place(q, first), count));
    if (8 * letters > std::ssize(holders)) {
      std::ranges::fill(holders, 0);
      return;
    }
    for (int t = 0; t < count; ++t)
      for_words(targets[first + t], word_length_, [&](unsigned word, bool /*is_whole*/) { holders[word] = 0; });
  });
}

Score ScoreBounds::most(std::uint32_t query, std::uint32_t target) const {
  const Scheme& scheme = job_.scheme;
  const Index excess = job_.targets.lengths[target] - job_.queries.lengths[query];
  const auto cheapest = [&](GapCost start, GapCost end) {
    // In pieces, a gap pays more openings and fewer extensions.
    const Score open = std::min({scheme.gap.open, start.open, end.open});
    return GapCost{open, std::min({scheme.gap.extend, start.extend, end.extend, open})}(std::abs(excess));
  };
  const Score ideal = queries_[query].ideal;
  const Score by_lengths =
      std::min(ideal, targets_[target].ideal) -
      (excess > 0 ? cheapest(scheme.target_start, scheme.target_end) : cheapest(scheme.query_start, scheme.query_end));
  if (absent_.empty()) return by_lengths;
  const int words = std::max(absent_[place(query, target)] - spared_, 0);
  const int odd = std::min(words, targets_[target].others);
  return std::min(by_lengths, ideal - (words - odd) * toll_ - odd * odd_toll_);
}

Score ScoreBounds::least_with(double identity, std::uint32_t query, std::uint32_t target) const {
  const Scheme& scheme = job_.scheme;
  const Options& settings = job_.result.settings;
  const Ends ends = settings.free_ends;
  if (!settings.match || *settings.match < 0 || scheme.local || ends.query_start || ends.query_end ||
      settings.end_gap_open != 0 || settings.end_gap_extend != 0 || identity <= 0)
    return Job::kNoFloor;
  // The whole query is then in the alignment, and each column that is no match takes a bounded amount from its ideal.
  const Score match = scheme.substitution[0][0];
  const Score worst = std::max(match - scheme.substitution[0][1], match + scheme.gap.open);
  const double edits = job_.queries.lengths[query] * (1 - identity) / identity + 1e-6;
  if (edits > 1e9) return Job::kNoFloor;
  return queries_[query].ideal - static_cast<Score>(edits) * worst - targets_[target].others * match;
}

}  // namespace biokern::align
