// The order in which the CPU tries its strategies, and their threads.
#include <algorithm>

#include "align/backends.hpp"
#include "align/cpu/lanes.hpp"
#include "align/cpu/local_lanes.hpp"
#include "align/cpu/local_window.hpp"
#include "align/cpu/plan.hpp"
#include "align/cpu/wavefront.hpp"
#include "align/cpu/window.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"

namespace biokern::align::cpu {
namespace {

/// In a grid most pairs differ, so shorter ones are not worth a try of the wavefront.
constexpr int kShortestInGrid = 1000;

std::vector<Scratch> scratch_for(Context& context) { return std::vector<Scratch>(context.threads(), {&context}); }

/// The cells of the wavefront after which another strategy would have been quicker.
Index wavefront_budget(const Job& job, Pair pair, const Prices& prices) {
  constexpr Index kMost = Index{8} << 20;
  if (job.strategy() == Strategy::wavefront) return std::min(kMost, 4096 + 64 * job.cells(pair));
  const int rows = job.rows(pair);
  const int columns = job.columns(pair);
  const bool has_lanes = std::ssize(job.pending) >= prices.lanes() && prices.fits_lanes(rows, columns);
  const double alone = prices.in_window(rows, columns);
  const double price = has_lanes ? std::min(prices.in_lanes(rows, columns) / prices.lanes(), alone) : alone;
  return std::min(kMost, static_cast<Index>(0.5 * price));
}

/// Skips ever more attempts while they keep failing.
struct alignas(64) Patience {
  int failures = 0;
  int pause = 0;

  [[nodiscard]] bool tries() { return pause-- <= 0; }
  void note(bool has_succeeded) {
    failures = std::clamp(failures + (has_succeeded ? -2 : 1), 0, 12);
    pause = (1 << failures) / 16;
  }
};

/// Runs the plan's tasks. One that has much of the work may take several threads.
void run(Context& context, const Plan& plan, FunctionRef<void(const Task&, int threads, int worker)> answer) {
  double total = 0;
  for (const Task& task : plan.tasks()) total += task.price;
  parallel_tasks(context, std::ssize(plan.tasks()), [&](Index number, int worker) {
    if (worker == 0)
      context.progress("aligning", static_cast<double>(number) / static_cast<double>(plan.tasks().size()));
    const Task& task = plan.tasks()[number];
    answer(task, std::max(static_cast<int>(std::lround(context.threads() * task.price / total)), 1), worker);
  });
}

bool is_banded(const Job& job, Pair pair, const Prices& prices) {
  return job.strategy() == Strategy::band ||
         (job.strategy() != Strategy::window && prices.is_long(job.rows(pair), job.columns(pair)));
}

/// Bytes hold most scores between unrelated sequences, but those of pairs that were chosen mostly outgrow them.
bool may_fit_bytes(const Job& job) {
  constexpr int kLongest = 160;
  const bool are_chosen =
      job.result.settings.paired || std::ssize(job.pending) <= job.targets.size() + job.queries.size();
  return job.is_grid || !are_chosen ||
         job.pending_cells < kLongest * kLongest * static_cast<double>(job.pending.size());
}

/// Lanes of 1 byte, then of 2 for the pairs that outgrow those, and the window for the rest.
void align_locally(Context& context, Job& job) {
  auto scratch = scratch_for(context);
  for (const int lane_bytes : {1, 2, 0}) {
    if (lane_bytes > 0 && !fits_local_lanes(*job.shifted, lane_bytes)) continue;
    if (job.pending.empty() || (lane_bytes == 1 && !may_fit_bytes(job))) continue;
    const int lanes = lane_bytes > 0 ? vector_bytes() / lane_bytes : 0;
    const Prices prices(job, lanes);
    std::vector<std::vector<Pair>> overflowed(context.threads());
    run(context, Plan(context, job, lanes), [&](const Task& task, int threads, int worker) {
      if (!task.in_lanes) {
        const Pair pair = task.pairs.front();
        const bool banded =
            is_banded(job, pair, prices) && (job.shifted->suits_bands() || job.strategy() == Strategy::band);
        return score_in_window(job, pair, banded, threads, scratch[worker]);
      }
      if (task.queries.empty()) return score_in_lanes(job, task.pairs, lane_bytes, overflowed[worker], scratch[worker]);
      std::vector<Pair> pairs(task.targets.size());
      for (const std::uint32_t query : task.queries) {
        std::ranges::transform(task.targets, pairs.begin(), [&](std::uint32_t target) {
          return Pair{static_cast<std::uint32_t>(query * job.targets.size() + target), query, target};
        });
        score_in_lanes(job, pairs, lane_bytes, overflowed[worker], scratch[worker]);
      }
    });
    std::size_t count = 0;
    for (const auto& pairs : overflowed) count += pairs.size();
    job.pending = {context, count};
    job.is_grid = false;
    auto end = job.pending.begin();
    for (const auto& pairs : overflowed) end = std::ranges::copy(pairs, end).out;
    std::ranges::sort(job.pending, {}, &Pair::index);
  }
}

}  // namespace

void align_similar(Context& context, Job& job) {
  const bool is_forced = job.strategy() == Strategy::wavefront;
  if (!is_forced && job.strategy() != Strategy::automatic) return;
  const auto costs = wavefront_costs(*job.shifted);
  if (!costs) {
    if (is_forced)
      context.warn({"other_strategy", "strategy",
                    say("used the band: the wavefront needs the global mode, small match and mismatch scores, and a "
                        "positive match if end gaps are free")});
    return;
  }
  if (!is_forced && job.is_grid && std::min(job.queries.longest, job.targets.longest) < kShortestInGrid) return;
  job.list(context);
  constexpr std::uint32_t kAnswered = UINT32_MAX;
  const Prices prices(job, lane_count(*job.shifted));
  auto scratch = scratch_for(context);
  std::vector<Patience> patience(context.threads());
  const Index count = std::ssize(job.pending);
  const Index share = std::clamp<Index>(count / (Index{64} * context.threads()), 1, 256);
  std::atomic<bool> has_answers = false;
  parallel_tasks(context, divide_up(count, share), [&](Index task, int worker) {
    for (Pair& pair : job.pending.subspan(task * share, std::min(share, count - task * share))) {
      if (!is_forced && count > 64 && !patience[worker].tries()) continue;
      if (!job.compares(pair)) continue;
      const bool is_answered =
          align_by_wavefront(job, pair, *costs, wavefront_budget(job, pair, prices), scratch[worker]);
      patience[worker].note(is_answered);
      if (is_answered) pair.index = kAnswered;
      if (is_answered && !has_answers) has_answers = true;
    }
  });
  if (has_answers) job.settle([](Pair pair) { return pair.index == kAnswered; });
}

void align(Context& context, Job& job) {
  job.list(context);
  if (job.scheme.local) return align_locally(context, job);
  const Prices prices(job, lane_count(*job.shifted));
  auto scratch = scratch_for(context);
  run(context, Plan(context, job, prices.lanes()), [&](const Task& task, int threads, int worker) {
    if (!task.queries.empty()) {
      align_in_lanes(job, task.queries, task.targets, scratch[worker]);
    } else if (task.in_lanes) {
      align_in_lanes(job, task.pairs, scratch[worker]);
    } else {
      align_in_window(job, task.pairs.front(), is_banded(job, task.pairs.front(), prices), threads, scratch[worker]);
    }
  });
}

}  // namespace biokern::align::cpu
