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
  if (job.traces()) plan.run_ends = {context, keyed.size()};
  const Index most_shares = direction_bytes / (job.shifted->is_affine() ? 8 : 4);
  constexpr Index kMostRuns = Index{1} << 27;
  for (Index next = plan.first_batched; next < count;) {
    const Class kind = class_at(next);
    const Wave* last = plan.waves.empty() ? nullptr : &plan.waves.back();
    if (!last || last->packed == kind.wide || last->direction_shares > most_shares || last->runs > kMostRuns) {
      plan.waves.push_back({{std::ssize(plan.tickets), 0}, {next, 0}, !kind.wide});
    }
    Wave& wave = plan.waves.back();
    Ticket ticket{
        static_cast<std::uint32_t>(next), 0, static_cast<std::uint16_t>(kind.group_shift), 0, 0, wave.direction_shares};
    const int groups = 32 >> kind.group_shift;
    for (; next < count && ticket.count < groups * (kind.wide ? 1 : 2) &&
           keyed[next].key >> 14 == keyed[ticket.first].key >> 14;
         ++next) {
      const Pair pair = keyed[next].pair;
      ++ticket.count;
      ticket.rows = std::max(ticket.rows, job.rows(pair));
      ticket.columns = std::max(ticket.columns, job.columns(pair));
      if (!job.traces()) continue;
      wave.runs += job.rows(pair) + job.columns(pair);
      plan.run_ends[next] = static_cast<std::uint32_t>(wave.runs);
    }
    wave.edge_stride = std::max(wave.edge_stride, round_up<Index>(ticket.edges(), 16));
    if (job.traces()) wave.direction_shares += Index{ticket.strips()} * ticket.steps() * 32;
    plan.tickets.push_back(ticket);
    wave.tickets.end = std::ssize(plan.tickets);
    wave.pairs.end = next;
  }
  return plan;
}

}  // namespace biokern::align::gpu
