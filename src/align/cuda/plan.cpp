#include "align/cuda/plan.hpp"

#include "align/sort.hpp"
#include "core/fail.hpp"

namespace biokern::align::gpu {
namespace {

constexpr int kLongestBatched = 16000;
constexpr int kWarpShift = 5;
constexpr Index kGrain = 1 << 13;
constexpr int kLeastRows = kRowsPerThread << kLeastGroupShift;

struct Keyed {
  std::uint32_t key;
  Pair pair;
};

constexpr int kRankShift = 22;

/// The pairs by class, then strips, then width.
Pooled<Keyed> sorted_pairs(const cuda::Gpu& gpu, const Job& job, std::span<const Band> bands) {
  Context& context = gpu.context();
  const Classifier classify(gpu, job, 2);
  const auto with_key = [&](Pair pair) {
    if (!bands.empty() && bands[pair.index].high < Band::kWidest) {
      const Index cells = Index{job.rows(pair)} * (bands[pair.index].width() + kWarpRows);
      const auto size = static_cast<unsigned>(std::min<Index>(cells >> 14, (1 << kRankShift) - 1));
      return Keyed{Class{kWarpShift, 1, 1, 0}.rank() << kRankShift | size, pair};
    }
    const Class kind = classify(job.rows(pair), job.columns(pair));
    if (kind.pipelined) return Keyed{Class{0, 0, 0, 1}.rank() << kRankShift, pair};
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
Pooled<Ticket> cut_tickets(Context& context, std::span<const Keyed> keyed, Index first) {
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
  const Pooled<Ticket> pinned(context, tickets.size(), Memory::pinned);
  std::ranges::copy(tickets, pinned.begin());
  return pinned;
}

}  // namespace

bool can_pack(const cuda::Gpu& gpu, const Shifted& scoring, int queries) {
  return fits_profiles(scoring) && profile_bytes(scoring, queries) <= gpu.shared_bytes_per_block();
}

bool fits_halves(const Shifted& scoring, int rows, int columns) {
  // The strips add padding to the rows.
  const int height = rows + kWarpRows;
  const Score top = scoring.top - (scoring.local ? 2 * scoring.extend : 0);
  const Score slope = scoring.local ? 0 : std::max(scoring.query_start.slope, scoring.target_start.slope);
  return top * std::min(height, columns) + slope * std::max(height, columns) + scoring.top + packed_bias(scoring) <=
         kMostPacked;
}

Classifier::Classifier(const cuda::Gpu& gpu, const Job& job, int queries)
    : scoring_(*job.shifted),
      strategy_(job.strategy()),
      packs_(job.result.settings.score_only && can_pack(gpu, scoring_, queries)) {
  // A third of a warp's fair share, so that no pair holds up the end.
  most_steps_ = static_cast<Index>(job.pending_cells / (3.0 * resident_warps(gpu) * kWarpRows * (packs_ ? 2 : 1)));
}

Class Classifier::operator()(int rows, int columns) const {
  const auto is_slow = [&](int shift) {
    const int strips = ((rows - 1) / kRowsPerThread >> shift) + 1;
    return strips > 1 && Index{strips} * columns > most_steps_;
  };
  int shift = strategy_ == Strategy::window ? kWarpShift : kLeastGroupShift;
  while (shift < kWarpShift && is_slow(shift)) ++shift;
  const bool prefers_pipeline = strategy_ == Strategy::window || strategy_ == Strategy::band
                                    ? rows > kWarpRows
                                    : strategy_ != Strategy::lanes && rows > 4 * kWarpRows && is_slow(kWarpShift);
  return {static_cast<unsigned>(shift), !packs_ || !fits_halves(scoring_, rows, columns), 0,
          prefers_pipeline || std::max(rows, columns) > kLongestBatched};
}

Plan make_plan(const cuda::Gpu& gpu, Job& job, std::span<const Band> bands, Index direction_bytes) {
  Context& context = gpu.context();
  const Pooled<Keyed> keyed = sorted_pairs(gpu, job, bands);
  const Index count = std::ssize(keyed);
  parallel_for(context, count, kGrain, [&](Range part) {
    for (Index i = part.begin; i < part.end; ++i) job.pending[i] = keyed[i].pair;
  });
  const auto class_at = [&](Index i) { return Class::of_rank(keyed[i].key >> kRankShift); };

  Plan plan;
  for (Index i = 0; i < count && (class_at(i).pipelined || class_at(i).banded); ++i) {
    plan.first_batched += class_at(i).pipelined;
    const Index longer = std::max(job.rows(keyed[i].pair), job.columns(keyed[i].pair));
    if ((longer + kWarpRows) * job.shifted->top > INT32_MAX / 2) {
      refuse("scores over {} letters could exceed the GPU's 32 bits; use the device cpu, or smaller scores", longer);
    }
  }
  plan.tickets = cut_tickets(context, keyed, plan.first_batched);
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
    if (!bands.empty()) ticket.band = bands[pairs.front().index];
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
    const bool banded = class_at(ticket.first).banded;
    const Wave* last = plan.waves.empty() ? nullptr : &plan.waves.back();
    if (!last || last->packed == wide || last->banded != banded || last->direction_shares > most_shares ||
        last->runs > kMostRuns) {
      plan.waves.push_back({{i, 0}, {ticket.first, 0}, !wide, banded});
    }
    Wave& wave = plan.waves.back();
    wave.edge_stride = std::max(wave.edge_stride, round_up<Index>(ticket.edges(!wide), 16));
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
