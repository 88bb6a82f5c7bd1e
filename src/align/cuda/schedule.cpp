// Which way a job takes through the GPU.
#include "align/backends.hpp"
#include "align/cuda/grid.hpp"
#include "align/cuda/resident.hpp"

namespace biokern::align::gpu {
namespace {

/// Among many long pairs each gets a warp and a band. The score within a narrow band bounds the best one, which proves
/// how wide the band has to be. Returns those by the pairs' indices, or nothing; a score may already be final.
std::vector<Band> find_bands(cuda::Gpu& gpu, Job& job, const Uploaded& sequences) {
  constexpr int kMargin = 96;
  constexpr int kLongest = 1 << 18;
  constexpr std::size_t kFewestPairs = 64;
  constexpr Index kMostTracedCells = Index{1} << 31;
  const bool is_forced = job.strategy() == Strategy::band;
  if (job.scheme.local || std::min(job.queries.longest, job.targets.longest) <= kWarpRows) return {};
  if (!is_forced && (job.strategy() != Strategy::automatic || !job.shifted->suits_bands())) return {};
  const auto pays = [&](Pair pair, Band band) {
    const Index width = band.width() + kWarpRows;
    if (job.columns(pair) > kLongest || (job.traces() && width * job.rows(pair) > kMostTracedCells)) return false;
    return is_forced ? job.rows(pair) > kWarpRows : 2 * width < job.columns(pair) && job.rows(pair) > 4 * kWarpRows;
  };
  std::vector<Pair> chosen;
  std::vector<Band> narrow;
  for (const Pair pair : job.pending) {
    const Band band = Band::around_corners(job.rows(pair), job.columns(pair), kMargin);
    if (!pays(pair, band)) continue;
    chosen.push_back(pair);
    narrow.push_back(band);
  }
  if (chosen.size() < (is_forced ? 1 : kFewestPairs)) return {};

  Job probe = job;
  probe.result.settings.score_only = true;
  const Pooled<Pair> pairs(gpu.context(), chosen.size(), job.queries.memory);
  for (std::uint32_t i = 0; i < pairs.size(); ++i) pairs[i] = {i, chosen[i].query, chosen[i].target};
  probe.pose(gpu.context(), pairs);
  Resident(gpu, probe, sequences, narrow).run(true);

  std::vector<Band> bands(job.result.scores.size());
  std::vector<bool> is_final(bands.size());
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const Pair pair = chosen[i];
    const Score least = std::max(probe.whole_score(i) + job.shift_of(pair), job.shifted_floor(pair));
    const Band sure = Band::reaching(*job.shifted, job.rows(pair), job.columns(pair), least);
    if (pays(pair, sure)) bands[pair.index] = sure;
    is_final[pair.index] = !job.traces() && narrow[i].holds(sure);
    job.result.scores[pair.index] = probe.result.scores[i];
  }
  job.settle([&](Pair pair) { return is_final[pair.index]; });
  return bands;
}

}  // namespace

void align_listed(cuda::Gpu& gpu, Job& job, const Uploaded& sequences) {
  const std::vector<Band> bands = find_bands(gpu, job, sequences);
  Resident(gpu, job, sequences, bands).run(true);
}

void align(cuda::Gpu& gpu, Job& job) {
  if (ScoreGrid::suits(gpu, job)) {
    ScoreGrid grid(gpu, job);
    grid.launch();
    return grid.deliver();
  }
  job.list(gpu.context());
  if (!job.pending.empty()) align_listed(gpu, job, Uploaded(gpu, job));
}

std::optional<std::vector<Scored>> shortlist(cuda::Gpu& gpu, Job& job, Index keep, Score least) {
  // The scores, unshifted, have to fit 32 bits.
  const Score shift = (job.queries.longest + job.targets.longest) * job.scheme.gap.extend;
  if (!ScoreGrid::suits(gpu, job) || shift > INT32_MAX / 2) return {};
  ScoreGrid grid(gpu, job);
  grid.launch();
  return grid.shortlist(keep, least);
}

}  // namespace biokern::align::gpu
