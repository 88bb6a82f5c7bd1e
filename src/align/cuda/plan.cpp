#include "align/cuda/plan.hpp"

#include "align/sort.hpp"
#include "core/fail.hpp"

namespace biokern::align::gpu {
namespace {

constexpr int kLongestBatched = 16000;
constexpr int kWarpShift = 5;
constexpr Index kGrain = 1 << 14;
constexpr int kLeastRows = kRowsPerThread << kLeastGroupShift;

/// How a pair is filled. Larger values run first.
struct Class {
  unsigned group_shift : 3;
  unsigned wide : 1;
  unsigned pipelined : 1;

  [[nodiscard]] unsigned rank() const { return pipelined << 4 | wide << 3 | group_shift; }
  static Class of_rank(unsigned rank) { return {rank & 7, rank >> 3 & 1, rank >> 4 & 1}; }
};

class Classifier {
 public:
  Classifier(const Job& job, int warps) : job_(job), strategy_(job.strategy()) {
    const Shifted& scoring = *job.shifted;
    // G is at most `top` times the longer side, to which the strips add padding.
    longest_packed_ = job.traces() ? 0 : (UINT16_MAX - packed_bias(scoring)) / scoring.top - kWarpRows;

    // A third of a warp's fair share, so that no pair holds up the end.
    most_steps_ = static_cast<Index>(job.pending_cells / (3.0 * warps * kWarpRows * (job.traces() ? 1 : 2)));
  }

  [[nodiscard]] Class operator()(Pair pair) const {
    const int rows = job_.rows(pair);
    const int columns = job_.columns(pair);
    const auto is_slow = [&](int shift) {
      const int strips = ((rows - 1) / kRowsPerThread >> shift) + 1;
      return strips > 1 && Index{strips} * columns > most_steps_;
    };
    int shift = strategy_ == Strategy::window ? kWarpShift : kLeastGroupShift;
    while (shift < kWarpShift && is_slow(shift)) ++shift;
    const bool prefers_pipeline = strategy_ == Strategy::window || strategy_ == Strategy::band
                                      ? rows > kWarpRows
                                      : strategy_ != Strategy::lanes && rows > 4 * kWarpRows && is_slow(kWarpShift);
    const int longer = std::max(rows, columns);
    return {static_cast<unsigned>(shift), longer > longest_packed_, prefers_pipeline || longer > kLongestBatched};
  }

 private:
  const Job& job_;
  Strategy strategy_;
  int longest_packed_;
  Index most_steps_;
};

struct Keyed {
  std::uint32_t key;
  Pair pair;
};

constexpr int kRankShift = 22;

/// The pairs by class, then strips, then width.
Pooled<Keyed> sorted_pairs(Context& context, const Job& job, int warps) {
  const Classifier classify(job, warps);
  const auto with_key = [&](Pair pair) {
    const Class kind = classify(pair);
    if (kind.pipelined) return Keyed{Class{0, 0, 1}.rank() << kRankShift, pair};
    const unsigned strips =
        static_cast<unsigned>(job.rows(pair) - 1) / kLeastRows >> (kind.group_shift - kLeastGroupShift);
    return Keyed{kind.rank() << kRankShift | strips << 14 | job.columns(pair), pair};
  };
  Pooled<Keyed> keyed(context, job.pending.size());
  parallel_for(context, std::ssize(keyed), kGrain, [&](Range part) {
    for (Index i = part.begin; i < part.end; ++i) keyed[i] = with_key(job.pending[i]);
  });
  sort_descending(context, keyed, [](const Keyed& item) { return item.key; });
  return keyed;
}

/// As many neighbours of one class and height as a warp holds, from `first` on; their sizes are left open.
std::vector<Ticket> cut_tickets(std::span<const Keyed> keyed, Index first) {
  std::vector<Ticket> tickets;
  tickets.reserve(keyed.size() / 8);
  while (first < std::ssize(keyed)) {
    const Class kind = Class::of_rank(keyed[first].key >> kRankShift);
    Index count = std::min<Index>((32 >> kind.group_shift) * (kind.wide ? 1 : 2), std::ssize(keyed) - first);
    while (keyed[first + count - 1].key >> 14 != keyed[first].key >> 14) --count;
    tickets.push_back({static_cast<std::uint32_t>(first), static_cast<std::uint16_t>(count),
                       static_cast<std::uint16_t>(kind.group_shift)});
    first += count;
  }
  return tickets;
}

}  // namespace

Plan make_plan(Context& context, Job& job, int warps, Index direction_bytes) {
  const Pooled<Keyed> keyed = sorted_pairs(context, job, warps);
  const Index count = std::ssize(keyed);
  parallel_for(context, count, kGrain, [&](Range part) {
    for (Index i = part.begin; i < part.end; ++i) job.pending[i] = keyed[i].pair;
  });
  const auto class_at = [&](Index i) { return Class::of_rank(keyed[i].key >> kRankShift); };

  Plan plan;
  for (Index& i = plan.first_batched; i < count && class_at(i).pipelined; ++i) {
    const Index longer = std::max(job.rows(keyed[i].pair), job.columns(keyed[i].pair));
    if ((longer + kWarpRows) * job.shifted->top > INT32_MAX / 2) {
      refuse("scores over {} letters could exceed the GPU's 32 bits; use the device cpu, or smaller scores", longer);
    }
  }
  plan.tickets = cut_tickets(keyed, plan.first_batched);
  const Index tickets = std::ssize(plan.tickets);
  const auto for_tickets = [&](FunctionRef<void(Index, Ticket&, std::span<const Pair>)> visit) {
    parallel_for(context, tickets, kGrain / 8, [&](Range part) {
      for (Index i = part.begin; i < part.end; ++i) {
        visit(i, plan.tickets[i], job.pending.subspan(plan.tickets[i].first, plan.tickets[i].count));
      }
    });
  };
  // The room that each ticket's CIGARs need, and then where it begins.
  const Pooled<Index> runs(context, tickets);
  for_tickets([&](Index i, Ticket& ticket, std::span<const Pair> pairs) {
    runs[i] = 0;
    for (const Pair pair : pairs) {
      ticket.rows = std::max(ticket.rows, job.rows(pair));
      ticket.columns = std::max(ticket.columns, job.columns(pair));
      runs[i] += job.rows(pair) + job.columns(pair);
    }
  });

  const Index most_shares = direction_bytes / (job.shifted->is_affine() ? 8 : 4);
  constexpr Index kMostRuns = Index{1} << 27;
  for (Index i = 0; i < tickets; ++i) {
    Ticket& ticket = plan.tickets[i];
    const bool wide = class_at(ticket.first).wide;
    const Wave* last = plan.waves.empty() ? nullptr : &plan.waves.back();
    if (!last || last->packed == wide || last->direction_shares > most_shares || last->runs > kMostRuns) {
      plan.waves.push_back({{i, 0}, {ticket.first, 0}, !wide});
    }
    Wave& wave = plan.waves.back();
    wave.edge_stride = std::max(wave.edge_stride, round_up<Index>(ticket.edges(), 16));
    wave.tickets.end = i + 1;
    wave.pairs.end = ticket.first + ticket.count;
    if (!job.traces()) continue;
    ticket.directions = wave.direction_shares;
    wave.direction_shares += Index{ticket.strips()} * ticket.steps() * 32;
    runs[i] = std::exchange(wave.runs, wave.runs + runs[i]);
  }
  if (!job.traces()) return plan;
  plan.run_ends = {context, keyed.size()};
  for_tickets([&](Index i, const Ticket& ticket, std::span<const Pair> pairs) {
    for (int k = 0; k < ticket.count; ++k) {
      plan.run_ends[ticket.first + k] =
          static_cast<std::uint32_t>(runs[i] += job.rows(pairs[k]) + job.columns(pairs[k]));
    }
  });
  return plan;
}

}  // namespace biokern::align::gpu
