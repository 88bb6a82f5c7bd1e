// Which way a job takes through the GPU.
#include <deque>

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
  Resident(gpu, probe, sequences, narrow).run();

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

/// Pairs on their way through the GPU.
struct Slice {
  Slice(cuda::Gpu& gpu, Sequences queries, Sequences targets, const Options& settings)
      : job(gpu.context(), queries, targets, settings, Memory::pinned, Packing::nibbles) {}

  Job job;
  std::optional<Resident> resident;
};

}  // namespace

void align_listed(cuda::Gpu& gpu, Job& job, const Uploaded& sequences) {
  const std::vector<Band> bands = find_bands(gpu, job, sequences);
  Resident(gpu, job, sequences, bands).run();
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

Result score_in_slices(cuda::Gpu& gpu, Sequences queries, Sequences targets, const Options& settings) {
  // Two pairs for each group of four threads, four times over.
  const std::size_t most = std::size_t{16} * resident_warps(gpu) * 4;
  const std::size_t size = divide_up(queries.size(), divide_up(queries.size(), most));
  Result result{.settings = settings};
  result.scores.reserve(queries.size());
  std::deque<Slice> running;
  const auto finish_oldest = [&] {
    Slice& slice = running.front();
    if (slice.resident) slice.resident->collect();
    result.scores.insert(result.scores.end(), slice.job.result.scores.begin(), slice.job.result.scores.end());
    running.pop_front();
  };
  for (std::size_t first = 0; first < queries.size(); first += size) {
    const std::size_t count = std::min(size, queries.size() - first);
    try {
      running.emplace_back(gpu, queries.subspan(first, count), targets.subspan(first, count), settings);
    } catch (const UnknownLetter& error) {
      throw UnknownLetter(error.in_query, error.index + static_cast<Index>(first), error.fault);
    }
    Slice& slice = running.back();
    const Uploaded sequences(gpu, slice.job);
    slice.job.pose_all(gpu.context());
    const std::vector<Band> bands = find_bands(gpu, slice.job, sequences);
    slice.resident.emplace(gpu, slice.job, sequences, bands).launch(true);
    if (running.size() > 2) finish_oldest();
  }
  while (!running.empty()) finish_oldest();
  return result;
}

}  // namespace biokern::align::gpu
