#include "align/cuda/resident.hpp"

#include "core/parallel.hpp"

namespace biokern::align::gpu {
namespace {

using cpu::RowCell;

/// A copy of device memory in pooled, pinned memory.
template <class T>
Pooled<T> download(cuda::Gpu& gpu, const T* source, Index count) {
  const Pooled<T> copy = fetch(gpu, source, count);
  gpu.synchronize();
  return copy;
}

/// The memory for one wave's directions. Only large jobs ask what is free, which is slow.
Index direction_budget(cuda::Gpu& gpu, const Job& job) {
  constexpr Index kLeast = Index{1} << 28;
  constexpr Index kMost = Index{20} << 30;
  if (!job.traces() || job.pending_cells < kLeast) return kLeast;
  return std::clamp<Index>(static_cast<Index>(gpu.free_bytes() / 4), kLeast, kMost);
}

}  // namespace

Resident::Resident(cuda::Gpu& gpu, Job& job, const Uploaded& sequences, std::span<const Band> bands)
    : gpu_(gpu),
      job_(job),
      sequences_(sequences),
      plan_(make_plan(gpu, job, bands, direction_budget(gpu, job))),
      pairs_(upload(gpu, job.pending, job.queries.memory)),
      tickets_(upload(gpu, plan_.tickets, Memory::pinned)),
      finishes_(gpu, std::ssize(pairs_)),
      counters_(gpu, 2) {}

Problem Resident::problem(Index first) const {
  counters_.fill_bytes(0);
  return {sequences_.queries.view(), sequences_.targets.view(), pairs_.data() + first, finishes_.data() + first,
          counters_.data()};
}

void Resident::run(bool deliver) {
  finishes_.fill_bytes(0);
  for (Index next = 0; next < plan_.first_batched;) next = run_pipelines(next, deliver);
  for (const Wave& wave : plan_.waves) run_wave(wave, deliver);
  if (!deliver) return gpu_.synchronize();
  const auto finishes = download(gpu_, finishes_.data(), finishes_.size());
  parallel_for(gpu_.context(), finishes_.size(), 1 << 13, [&](Range part) {
    for (Index i = part.begin; i < part.end; ++i) set_finish(job_, job_.pending[i], finishes[i]);
  });
}

void Resident::walk_on_host(const Wave& wave, const cuda::Buffer<std::uint32_t>& directions) {
  const auto finishes = fetch(gpu_, finishes_.data() + wave.pairs.begin, wave.pairs.size());
  const auto shares = download(gpu_, directions.data(), directions.size());
  const auto walk = job_.shifted->is_affine() ? walk_back<true> : walk_back<false>;
  for (const Ticket& ticket : plan_.tickets.subspan(wave.tickets.begin, wave.tickets.size())) {
    Cigar room(ticket.rows + ticket.columns);
    for (int group = 0; group < ticket.count; ++group) {
      const Pair pair = job_.pending[ticket.first + group];
      Run* const end = room.data() + room.size();
      const Run* const first =
          walk(ticket, group, shares.data(), job_.queries[pair.query].data(), job_.targets[pair.target].data(),
               job_.rows(pair), job_.columns(pair), finishes[ticket.first + group - wave.pairs.begin], end);
      job_.cigars->copy(pair.index, {first, end});
    }
  }
}

void Resident::run_wave(const Wave& wave, bool deliver) {
  const Shifted& scoring = *job_.shifted;
  const auto ticket_count = static_cast<unsigned>(wave.tickets.size());
  const cuda::Buffer<std::uint64_t> edges(gpu_, wave.edge_stride * batch_blocks(gpu_, ticket_count) * kWarpsPerBlock);
  const cuda::Buffer<std::uint32_t> directions(gpu_, wave.direction_shares * (scoring.is_affine() ? 2 : 1));
  const Batch batch{problem(0),       tickets_.data() + wave.tickets.begin,       ticket_count, edges.data(),
                    wave.edge_stride, job_.traces() ? directions.data() : nullptr};
  fill_batch(gpu_, scoring, batch, wave.packed);
  if (!job_.traces()) return;
  // A GPU thread walks far more slowly, which only many at once make up for.
  constexpr std::size_t kMostWalkedOnHost = std::size_t{1} << 20;
  if (deliver && directions.bytes() <= kMostWalkedOnHost && wave.pairs.size() <= 16)
    return walk_on_host(wave, directions);

  const cuda::Buffer<std::uint32_t> run_ends(gpu_, plan_.run_ends.subspan(wave.pairs.begin, wave.pairs.size()));
  const cuda::Buffer<RunRange> run_ranges(gpu_, wave.pairs.size());
  const cuda::Buffer<Run> scratch(gpu_, wave.runs);
  const cuda::Buffer<Run> runs(gpu_, wave.runs);
  trace_batch(gpu_, scoring, batch, wave.pairs.begin, scratch.data(), run_ends.data(), runs.data(),
              counters_.data() + 1, run_ranges.data());
  if (!deliver) return;
  const auto ranges = fetch(gpu_, run_ranges.data(), wave.pairs.size());
  const auto host_runs = download(gpu_, runs.data(), counters_.to_vector()[1]);
  job_.cigars->adopt(host_runs);
  parallel_for(gpu_.context(), wave.pairs.size(), 1 << 14, [&](Range part) {
    for (Index i = part.begin; i < part.end; ++i) {
      job_.cigars->refer(job_.pending[wave.pairs.begin + i].index, host_runs.subspan(ranges[i].first, ranges[i].count));
    }
  });
}

// The GPU keeps a few rows of each pair. Knowing the final score, the CPU then recomputes only a thin band between
// them.
Index Resident::run_pipelines(Index first, bool deliver) {
  constexpr Index kMostCells = Index{32} << 20;
  constexpr Index kMostKeptCells = Index{8} << 20;
  std::vector<Pipeline> pipelines;
  std::vector<Index> kept_starts{0};
  Index edge_cells = 0;
  unsigned strips = 0;
  Index end = first;
  for (; end < plan_.first_batched && edge_cells + kept_starts.back() < kMostCells && strips < kMostCells; ++end) {
    const Index columns = job_.columns(job_.pending[end]);
    const int height = divide_up(job_.rows(job_.pending[end]), kWarpRows);
    const int stride =
        job_.traces() ? divide_up(height, static_cast<int>(std::clamp<Index>(kMostKeptCells / columns, 8, 16))) : 0;
    pipelines.push_back({strips, stride});
    kept_starts.push_back(kept_starts.back() + (stride > 0 ? (height - 1) / stride * columns : 0));
    edge_cells += columns;
    strips += height;
  }
  const cuda::Buffer<RowCell> edges(gpu_, edge_cells);
  const cuda::Buffer<RowCell> kept(gpu_, kept_starts.back());
  edges.fill_bytes(0);
  RowCell* edge = edges.data();
  for (Index i = 0; i < end - first; edge += job_.columns(job_.pending[first + i++])) {
    pipelines[i].edge = edge;
    pipelines[i].kept = kept.data() + kept_starts[i];
  }
  const cuda::Buffer<Pipeline> on_device(gpu_, pipelines);
  fill_pipelines(gpu_, *job_.shifted, problem(first), on_device.data(), static_cast<int>(end - first), strips);
  if (!deliver || !job_.traces()) return end;

  const auto finishes = download(gpu_, finishes_.data() + first, end - first);
  const auto rows = download(gpu_, kept.data(), kept.size());
  Context& context = gpu_.context();
  std::vector<cpu::Scratch> scratch(context.threads(), {&context});
  parallel_tasks(context, end - first, [&](Index i, int worker) {
    const Pair pair = job_.pending[first + i];
    const FinishKey key = finishes[i];
    cpu::trace_from_rows(job_, pair, {key.value(), key.row(job_.rows(pair)), key.column(job_.columns(pair))},
                         {rows.data() + kept_starts[i], rows.data() + kept_starts[i + 1]},
                         pipelines[i].stride * kWarpRows, scratch[worker]);
  });
  return end;
}

}  // namespace biokern::align::gpu
