// The GPU on workloads that fill it: device-resident, host to host and file to file.
#include "align/cuda/grid.hpp"
#include "align/cuda/resident.hpp"
#include "align/workload.hpp"
#include "core/dispatch.hpp"

namespace biokern::bench {
namespace {

/// `instructions` is the number of integer-unit instructions that the recurrence needs for one cell; 0 where bands
/// skip most cells, which has no resident row.
void on_gpu(const std::optional<Workload>& workload, double instructions, bool with_command) {
  if (!workload) return;
  Comparison table(workload->name);
  const auto add = [&](const std::string& name, Measurement measurement, double floor_seconds = 0) {
    table.add(name, measurement, {.floor_seconds = floor_seconds, .remark = workload->rate(measurement)});
  };
  Context cpu({Backend::cpu});
  const Timed expected = time_biokern(cpu, *workload);
  add("cpu, " + std::to_string(cpu.threads()) + " threads", expected.measurement);

  Context context({Backend::cuda});
  const Timed timed = time_biokern(context, *workload);
  require(timed.result.scores == expected.result.scores && timed.result.cigars == expected.result.cigars, "cuda");
  add("cuda, host to host", timed.measurement);

  const std::vector<std::string_view> queries(workload->queries.begin(), workload->queries.end());
  const std::vector<std::string_view> targets(workload->targets.begin(), workload->targets.end());
  align::Job job(context, queries, targets, workload->options);
  job.pose_all(context);
  cuda::Gpu& gpu = gpu_of(context);
  const auto add_resident = [&](const std::function<void()>& launch) {
    const Measurement measurement = measure([&] {
      launch();
      gpu.synchronize();
    });
    add("cuda, device-resident", measurement, workload->cells() * instructions / kDpxInstructionsPerSecond);
  };
  if (align::gpu::ScoreGrid::suits(gpu, job)) {
    align::gpu::ScoreGrid grid(gpu, job);
    add_resident([&] { grid.launch(); });
    Workload search = *workload;
    search.options.top = 10;
    search.options.score_only = false;
    align::Hits found;
    const Measurement measurement = time_search(context, search, found);
    for (const align::Hit& hit : found.hits)
      require(hit.score == expected.result.scores[hit.query * targets.size() + hit.target], "cuda's hits");
    add("cuda, host to host, ten best hits with CIGARs", measurement);
  } else if (instructions > 0) {
    job.list(context);
    align::gpu::Resident resident(gpu, job, align::gpu::Uploaded(gpu, job));
    add_resident([&] { resident.run(false); });
  }
  if (!workload->options.paired && workload->options.score_only && workload->options.mode == align::Mode::global) {
    if (const auto peer = time_script("stringzillas_gpu.py", *workload, expected.result.scores))
      add("stringzillas-cuda", *peer);
  }
  if (with_command) add("cuda, file to file", time_command(*workload, "cuda"));
}

template <void (*kRun)()>
void if_gpu() {
  if (gpu_count() > 0) kRun();
}

void dna_scores() { on_gpu(dna_pairs(1 << 19, true), 1, true); }
void protein_scores() { on_gpu(proteins(5, true), 1.5, true); }
void search() { on_gpu(protein_search(20, 200), 1.75, false); }
void long_reads() {
  on_gpu(read_pairs(2000, 10000, 0.05, {.match = 2, .mismatch = -4, .gap_open = 6, .gap_extend = 2}), 0, false);
}
void tracebacks() {
  on_gpu(dna_pairs(1 << 18, false), 5, true);
  on_gpu(proteins(3, false), 7, true);
}
void long_pair() {
  auto workload = nanopore_pair();
  if (!workload) return;
  workload->options = {.match = 2, .mismatch = -4, .free_ends = {.query_end = true, .target_end = true}};
  for (auto* side : {&workload->queries, &workload->targets}) side->front().resize(200000);
  workload->name = "200 kb of the Nanopore pair, 2/-4/6/2, free trailing gaps, traceback";
  on_gpu(workload, 5, false);
}

const Benchmark benchmarks[] = {{"gpu-dna", if_gpu<dna_scores>},       {"gpu-protein", if_gpu<protein_scores>},
                                {"gpu-search", if_gpu<search>},        {"gpu-reads", if_gpu<long_reads>},
                                {"gpu-traceback", if_gpu<tracebacks>}, {"gpu-long", if_gpu<long_pair>}};

}  // namespace
}  // namespace biokern::bench
