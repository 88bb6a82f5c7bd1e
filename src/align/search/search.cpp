// A search goes through the pairs a tile at a time. Each query first meets the targets that promise most, and the
// scores of those rule out most others. Only the hits that stay are traced back.
#include "biokern/align/search.hpp"

#include <unordered_map>

#include "align/bases.hpp"
#include "align/search/bounds.hpp"
#include "align/search/ranking.hpp"
#include "align/solve.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"

namespace biokern::align {
namespace {

constexpr Index kEvery = Index{1} << 40;

/// A candidate of some query.
using Found = std::pair<std::uint32_t, Candidate>;

/// A pair that is still to be scored.
struct Prospect {
  /// The bound on the strand that promises more.
  Score most;
  std::uint32_t target;
  bool reverse;
};

/// Which pairs exist.
struct Scope {
  std::optional<Index> self;
  bool meets_earlier;

  [[nodiscard]] bool has(Index query, Index target) const {
    return !self || target > query + *self || (meets_earlier && target < query + *self);
  }
};

void note_best(Best& best, const Hit& hit) {
  if (best.ties == 0 || hit.score > best.score) best = {hit.target, hit.score};
  best.ties += hit.score == best.score ? 1 : 0;
}

/// Where every pair is a hit on the plus strand, nothing needs scoring before it is traced.
Hits every_pair(Context& context, Sequences queries, Sequences targets, const Options& settings, Scope scope) {
  Hits found{.best = std::vector<Best>(queries.size()), .settings = settings};
  found.hits.reserve(count_pairs(queries, targets, settings.paired));
  for (std::uint32_t q = 0; q < queries.size(); ++q) {
    for (std::uint32_t t = settings.paired ? q : 0; t < (settings.paired ? q + 1 : targets.size()); ++t) {
      if (scope.has(q, t)) found.hits.push_back({q, t});
    }
  }
  const auto some = [&] {
    Job job(context, queries, targets, settings, memory_for(context));
    const Pooled<Pair> pairs(context, found.hits.size(), memory_for(context));
    for (std::uint32_t i = 0; i < pairs.size(); ++i) pairs[i] = {i, found.hits[i].query, found.hits[i].target};
    job.pose(context, pairs);
    solve(context, job);
    return std::move(job.result);
  };
  const Result result = scope.self ? some() : solve_all(context, queries, targets, settings);
  for (std::size_t i = 0; i < found.hits.size(); ++i) {
    Hit& hit = found.hits[i];
    hit.score = result.scores[i];
    if (!settings.score_only) hit.cigar = result.cigars[i];
    note_best(found.best[hit.query], hit);
  }
  found.owner = std::make_shared<Cigars>(result.cigars);
  return found;
}

class Search {
 public:
  Search(Context& context, Sequences queries, Sequences targets, const Options& settings, Scope scope)
      : context_(context),
        queries_(queries),
        targets_(targets),
        settings_(settings),
        scope_(scope),
        scale_(static_cast<double>(make_scheme(settings).scale)),
        top_(settings.top.value_or(kEvery)),
        least_(settings.min_score ? static_cast<Score>(std::ceil(*settings.min_score * scale_ - 1e-6)) : Job::kNoFloor),
        rankings_(queries.size(), Ranking(top_, least_)) {
    if (settings.strand == Strand::both) complement_queries();
  }

  Hits run() {
    constexpr Index kTilePairs = Index{1} << 21;
    const Index height = std::ssize(queries_);
    const Index width = std::ssize(targets_);
    if (settings_.paired) {
      if (height > 0) search_tile({0, height}, {0, width});
      return hits();
    }
    const Index columns = std::min(width, std::max<Index>(4096, kTilePairs / std::max<Index>(height, 1)));
    const Index rows = std::max<Index>(kTilePairs / std::max<Index>(columns, 1), 1);
    for (Index q = 0; q < height; q += rows) {
      for (Index t = 0; t < width; t += columns)
        search_tile({q, std::min(q + rows, height)}, {t, std::min(t + columns, width)});
    }
    return hits();
  }

 private:
  void complement_queries() {
    complements_.resize(queries_.size());
    parallel_for(context_, std::ssize(queries_), 1 << 10, [&](Range part) {
      for (Index q = part.begin; q < part.end; ++q) complements_[q] = reverse_complement(queries_[q]);
    });
    if (!settings_.unknown_as.empty()) return;
    const auto is_amino_acid = [](char c) { return bases_of(c) == 0 && (c | ' ') >= 'a' && (c | ' ') <= 'z'; };
    for (Index q = 0; q < std::ssize(queries_); ++q) {
      const auto* const other = std::ranges::find_if(queries_[q], is_amino_acid);
      if (other == queries_[q].end()) continue;
      throw UnknownLetter(
          true, q,
          fmt::format("has '{}' at position {} (counting from 1), but only nucleotides have two strands", *other,
                      other - queries_[q].begin() + 1));
    }
  }

  [[nodiscard]] std::string_view letters(Index query, bool reverse) const {
    return reverse ? complements_[query] : queries_[query];
  }

  /// The tile's job has its queries, and then their complements.
  void search_tile(Range rows, Range columns) {
    std::vector<std::string_view> strands(queries_.begin() + rows.begin, queries_.begin() + rows.end);
    for (Index q = rows.begin; !complements_.empty() && q < rows.end; ++q) strands.emplace_back(complements_[q]);
    Options options = settings_;
    options.score_only = true;
    options.paired = false;
    options.min_identity.reset();
    std::optional<Job> job;
    try {
      job.emplace(context_, strands, targets_.subspan(columns.begin, columns.size()), options, memory_for(context_));
    } catch (const UnknownLetter& error) {
      throw UnknownLetter(error.in_query,
                          error.in_query ? rows.begin + error.index % rows.size() : columns.begin + error.index,
                          error.fault);
    }
    // The lengths alone rule out little where the ends are free, and the GPU is quickest without a list.
    const bool bounds_pay =
        ScoreBounds::uses_words(*job) || (!job->scheme.local && memory_for(context_) == Memory::host);
    if (settings_.paired || bounds_pay || (scope_.self && !scope_.meets_earlier)) {
      search_by_promise(*job, rows, columns);
    } else {
      search_whole(*job, rows, columns);
    }
  }

  void search_whole(Job& job, Range rows, Range columns) {
    const Index keep = settings_.min_identity ? kEvery : top_ + (scope_.self ? 1 : 0);
    std::vector<Found> found;
    for (const Scored scored : shortlist(context_, job, keep, least_)) {
      const Index row = scored.index / columns.size();
      const auto query = static_cast<std::uint32_t>(rows.begin + row % rows.size());
      const auto target = static_cast<std::uint32_t>(columns.begin + scored.index % columns.size());
      if (scope_.has(query, target)) found.emplace_back(query, Candidate{scored.score, target, row >= rows.size()});
    }
    if (!complements_.empty()) {
      const auto pair_of = [](const Found& f) { return std::pair(f.first, f.second.target); };
      std::ranges::sort(found, {},
                        [&](const Found& f) { return std::tuple(pair_of(f), -f.second.score, f.second.reverse); });
      found.erase(std::ranges::unique(found, {}, pair_of).begin(), found.end());
    }
    admit(std::move(found));
  }

  void search_by_promise(Job& job, Range rows, Range columns) {
    const ScoreBounds bounds(context_, job, settings_.paired);
    const auto height = static_cast<std::uint32_t>(rows.size());
    const auto floor = [&](std::uint32_t row, std::uint32_t column) {
      const Score ranked = rankings_[rows.begin + row].floor();
      return settings_.min_identity ? std::max(ranked, bounds.least_with(*settings_.min_identity, row, column))
                                    : ranked;
    };
    const Index width = settings_.paired ? 1 : columns.size();
    const Pooled<Prospect> storage(context_, height * width);
    std::vector<std::span<Prospect>> prospects(height);
    const auto for_rows = [&](FunctionRef<void(std::uint32_t)> visit) {
      parallel_for(context_, height, 1 + (1 << 14) / width, [&](Range part) {
        for (Index row = part.begin; row < part.end; ++row) visit(static_cast<std::uint32_t>(row));
      });
    };
    for_rows([&](std::uint32_t row) {
      std::size_t count = 0;
      for (Index k = 0; k < width; ++k) {
        const auto column = static_cast<std::uint32_t>(settings_.paired ? row : k);
        if (!scope_.has(rows.begin + row, columns.begin + column)) continue;
        const Score plus = bounds.most(row, column);
        const Score minus = complements_.empty() ? plus : bounds.most(height + row, column);
        storage[row * width + count++] = {std::max(plus, minus), column, minus > plus};
      }
      prospects[row] = storage.subspan(row * width, count);
    });

    for (Index take = top_; true; take = std::min(4 * take, kEvery)) {
      for_rows([&](std::uint32_t row) {
        std::span<Prospect>& left = prospects[row];
        const auto hopeless = std::ranges::remove_if(left, [&](Prospect p) { return p.most < floor(row, p.target); });
        left = left.first(left.size() - hopeless.size());
        if (take < std::ssize(left))
          std::ranges::nth_element(left, left.begin() + take, std::greater(), &Prospect::most);
      });
      std::vector<Found> round;
      for (std::uint32_t row = 0; row < height; ++row) {
        const auto taken = prospects[row].first(std::min(take, std::ssize(prospects[row])));
        for (const Prospect p : taken) round.emplace_back(row, Candidate{INT64_MIN, p.target, p.reverse});
        prospects[row] = prospects[row].subspan(taken.size());
      }
      if (round.empty()) return;
      for (const bool other_strand : {false, true}) {
        if (!other_strand || !complements_.empty()) score(job, bounds, round, other_strand, floor);
      }
      for (auto& [row, candidate] : round) {
        row += rows.begin;
        candidate.target += columns.begin;
      }
      admit(std::move(round));
    }
  }

  /// Scores each of `round`, which counts within the tile, on its strand or the other one, if that may improve it.
  void score(Job& job, const ScoreBounds& bounds, std::span<Found> round, bool other_strand,
             FunctionRef<Score(std::uint32_t, std::uint32_t)> floor) {
    const auto height = static_cast<std::uint32_t>(job.queries.size() / (complements_.empty() ? 1 : 2));
    Pooled<Pair> pairs(context_, round.size(), memory_for(context_));
    std::vector<Score> floors;
    std::vector<std::pair<Candidate*, bool>> posed;
    for (const bool reverse : {false, true}) {
      for (auto& [row, candidate] : round) {
        if ((candidate.reverse != other_strand) != reverse) continue;
        const std::uint32_t query = row + (reverse ? height : 0);
        // The plus strand wins a tie.
        const Score least = std::max(floor(row, candidate.target), candidate.score + (reverse ? 1 : 0));
        if (bounds.most(query, candidate.target) < least) continue;
        pairs[posed.size()] = {static_cast<std::uint32_t>(posed.size()), query, candidate.target};
        posed.emplace_back(&candidate, reverse);
        floors.push_back(least);
      }
    }
    if (posed.empty()) return;
    pairs.shrink(posed.size());
    job.pose(context_, pairs);
    job.floors = std::move(floors);
    fill(context_, job);
    for (std::size_t i = 0; i < posed.size(); ++i) {
      if (job.whole_score(i) < job.floors[i]) continue;
      posed[i].first->score = job.whole_score(i);
      posed[i].first->reverse = posed[i].second;
    }
  }

  /// Where identity counts, candidates are traced best first, until the rest fall below the floor.
  void admit(std::vector<Found> found) {
    const auto is_too_low = [&](const Found& f) { return f.second.score < rankings_[f.first].floor(); };
    const auto admit_all = [&](std::span<Found> some) {
      for (auto& [query, candidate] : some) rankings_[query].admit(std::move(candidate));
      for (std::size_t i = 0; i < some.size(); ++i) {
        if (i == 0 || some[i].first != some[i - 1].first) rankings_[some[i].first].trim();
      }
    };
    if (!settings_.min_identity) return admit_all(found);
    std::ranges::sort(found, {}, [](const Found& f) { return std::pair(f.first, -std::max(f.second.score, -kEvery)); });
    for (Index take = top_; std::erase_if(found, is_too_low), !found.empty(); take = std::min(4 * take, kEvery)) {
      std::vector<Found> taken;
      std::vector<Found> rest;
      std::vector<Hit> traced;
      for (Index i = 0, rank = 0; i < std::ssize(found); ++i) {
        rank = i > 0 && found[i].first == found[i - 1].first ? rank + 1 : 0;
        if (rank < take) traced.push_back(hit_of(found[i].first, found[i].second));
        (rank < take ? taken : rest).emplace_back(found[i].first, found[i].second);
      }
      trace(traced, [&](std::size_t first, const Cigars& cigars) {
        parallel_for(context_, std::ssize(cigars), 1 << 8, [&](Range part) {
          for (Index i = part.begin; i < part.end; ++i) {
            auto& [query, candidate] = taken[first + i];
            const Summary summary(letters(query, candidate.reverse), targets_[candidate.target], cigars[i], settings_);
            if (summary.identity() >= *settings_.min_identity) {
              candidate.cigar.assign(cigars[i].begin(), cigars[i].end());
            } else {
              candidate.score = INT64_MIN;
            }
          }
        });
      });
      admit_all(taken);
      found = std::move(rest);
    }
  }

  [[nodiscard]] Hit hit_of(std::uint32_t query, const Candidate& candidate) const {
    return {query, candidate.target, static_cast<double>(candidate.score) / scale_, candidate.reverse, candidate.cigar};
  }

  /// Hands over the CIGARs of `hits` in parts of bounded size, each with the number of its first hit.
  void trace(std::span<const Hit> hits, FunctionRef<void(std::size_t, const Cigars&)> take) {
    constexpr std::size_t kMostLetters = std::size_t{256} << 20;
    for (std::size_t first = 0; first < hits.size();) {
      // Just the sequences that are needed, each once.
      std::array<std::vector<std::string_view>, 2> sides;
      std::array<std::unordered_map<Index, std::uint32_t>, 2> places;
      const auto place = [&](int side, Index key, std::string_view text) {
        const auto [at, is_new] = places.at(side).try_emplace(key, sides.at(side).size());
        if (is_new) sides.at(side).push_back(text);
        return at->second;
      };
      Pooled<Pair> pairs(context_, hits.size() - first, memory_for(context_));
      std::uint32_t count = 0;
      for (std::size_t total = 0; count < pairs.size() && total < kMostLetters; ++count) {
        const Hit& hit = hits[first + count];
        const std::string_view query = letters(hit.query, hit.reverse);
        pairs[count] = {count, place(0, 2 * Index{hit.query} + (hit.reverse ? 1 : 0), query),
                        place(1, hit.target, targets_[hit.target])};
        total += query.size() + targets_[hit.target].size();
      }
      pairs.shrink(count);
      Job job(context_, sides[0], sides[1], settings_, memory_for(context_));
      job.pose(context_, pairs);
      solve(context_, job);
      take(first, job.result.cigars);
      first += count;
    }
  }

  Hits hits() {
    Hits found{.best = std::vector<Best>(queries_.size()), .settings = settings_};
    for (std::uint32_t q = 0; q < queries_.size(); ++q) {
      std::vector<Candidate>& kept = rankings_[q].kept;
      settings_.top ? std::ranges::sort(kept, &Candidate::outranks) : std::ranges::sort(kept, {}, &Candidate::target);
      for (const Candidate& candidate : kept) note_best(found.best[q], found.hits.emplace_back(hit_of(q, candidate)));
      found.best[q].ties = rankings_[q].ties();
    }
    if (settings_.min_identity) {
      found.owner = std::make_shared<std::vector<Ranking>>(std::move(rankings_));
    } else if (!settings_.score_only) {
      const auto parts = std::make_shared<std::vector<Cigars>>();
      trace(found.hits, [&](std::size_t first, const Cigars& cigars) {
        for (const CigarView cigar : parts->emplace_back(cigars)) found.hits[first++].cigar = cigar;
      });
      found.owner = parts;
    }
    return found;
  }

  Context& context_;
  Sequences queries_;
  Sequences targets_;
  const Options& settings_;
  Scope scope_;
  double scale_;
  Index top_;
  Score least_;
  std::vector<Ranking> rankings_;
  /// Empty for the plus strand alone.
  std::vector<std::string> complements_;
};

}  // namespace

Hits search(Context& context, Sequences queries, Sequences targets, const Options& options, std::optional<Index> self) {
  const Options settings = resolve(options, queries, targets);
  if (settings.paired && self) refuse("--paired needs targets as well as queries");
  if (settings.paired) static_cast<void>(count_pairs(queries, targets, true));
  const Scope scope{self, settings.top.has_value()};
  if (!settings.drops_pairs() && settings.strand == Strand::plus)
    return every_pair(context, queries, targets, settings, scope);
  return Search(context, queries, targets, settings, scope).run();
}

}  // namespace biokern::align
