// The paper's workload on every back end, and one thread against each peer.
#include <fmt/core.h>

#include <algorithm>

#include "align/peer.hpp"

namespace biokern::bench {
namespace {

void paper() {
  for (const Index count : {1, 2048}) {
    Workload workload = dna_pairs(count, false);
    workload.options.method = Method::paper;
    Comparison table("The paper's sliding window: " + workload.name);
    std::optional<align::Result> first;
    for (Contender& contender : contenders()) {
      const Timed timed = time_biokern(contender.context, workload);
      if (!first) first = timed.result;
      require(timed.result.scores == first->scores && timed.result.cigars == first->cigars, contender.name);
      table.add(contender.name, timed.measurement, {.remark = workload.rate(timed.measurement)});
    }
  }
}

struct Row {
  std::string name;
  Measurement measurement;
  double floor_seconds = 0;
};

/// A cell takes a look-up, a sum and two maxima; affine gaps add two differences and two maxima.
constexpr double kLinearOperations = 4;
constexpr double kAffineOperations = 8;

/// The fastest variant that gives the right scores.
std::optional<Row> time_peer(const std::string& name, const Workload& workload, const std::vector<double>& expected) {
  if (name == "Opal") {
    const auto measurement = time_script("opal.py", workload, expected);
    return measurement ? std::optional(Row{name, *measurement}) : std::nullopt;
  }
  if (!peers().contains(name)) {
    fmt::print(stderr, "skipped {}: it was not installed when this was built\n", name);
    return {};
  }
  std::optional<Row> best;
  for (const auto& [variant, run] : peers()[name](workload)) {
    std::vector<double> scores(expected.size());
    const Measurement measurement = measure([&] { run(scores); });
    if (scores != expected) {
      fmt::print(stderr, "left out {}: its scores differ\n", variant);
    } else if (!best || measurement.seconds < best->measurement.seconds) {
      best = {variant, measurement};
    }
  }
  require(best.has_value(), name);
  return best;
}

/// Without `operations` for each cell there is no floor, as for long similar pairs, of which most cells are skipped.
void compare(const std::optional<Workload>& workload, const std::vector<std::string>& peer_names,
             double operations = 0) {
  if (!workload) return;
  std::vector<Row> ours;
  align::Result first;
  for (Contender& contender : contenders(false)) {
    const Timed timed = time_biokern(contender.context, *workload);
    if (ours.empty()) first = timed.result;
    require(timed.result.scores == first.scores && timed.result.cigars == first.cigars, contender.name);
    const double rate = contender.context.threads() * host_operations_per_second();
    ours.push_back({contender.name, timed.measurement, contender.is_gpu() ? 0 : workload->cells() * operations / rate});
  }
  if (ours.empty()) return;
  std::vector<Row> rows;
  for (const std::string& name : peer_names) {
    if (const auto row = time_peer(name, *workload, first.scores)) rows.push_back(*row);
  }
  // Speeds are multiples of the first row: the fastest peer.
  std::ranges::sort(rows, {}, [](const Row& row) { return row.measurement.seconds; });
  rows.insert(rows.end(), ours.begin(), ours.end());
  Comparison table(workload->name);
  for (const Row& row : rows) {
    table.add(row.name, row.measurement,
              {.floor_seconds = row.floor_seconds, .remark = workload->rate(row.measurement)});
  }
}

void two_threads() {
  using Batch = std::optional<Workload>;
  for (const Batch& workload : {Batch(dna_pairs(1 << 15, true)), Batch(dna_pairs(1 << 14, false)), proteins(1, true),
                                proteins(1, false), hifi_pairs()}) {
    if (!workload) continue;
    Comparison table(workload->name);
    for (const int threads : {1, 2}) {
      Context context({Backend::cpu}, threads);
      table.add(threads == 1 ? "1 thread" : "2 threads", time_biokern(context, *workload).measurement);
    }
  }
}

void whole_command() {
  const Workload workload = dna_pairs(1 << 16, false);
  Comparison table("biokern align, file to file: " + workload.name);
  const Measurement measurement = time_command(workload, "cpu");
  table.add("cpu", measurement, {.remark = workload.rate(measurement)});
}

const Benchmark benchmarks[] = {
    {"paper", paper},
    {"dna-score", [] { compare(dna_pairs(1 << 15, true), {"SeqAn3"}, kLinearOperations); }},
    {"dna-traceback", [] { compare(dna_pairs(1 << 12, false), {"KSW2", "parasail"}, kLinearOperations); }},
    {"protein-score", [] { compare(proteins(1, true), {"parasail", "Opal"}, kAffineOperations); }},
    {"protein-traceback", [] { compare(proteins(1, false), {"parasail"}, kAffineOperations); }},
    {"mitochondria", [] { compare(mitochondria(), {"BiWFA", "KSW2"}); }},
    {"hifi", [] { compare(hifi_pairs(), {"WFA2"}); }},
    {"nanopore", [] { compare(nanopore_pair(), {"edlib"}); }},
    {"two-threads", two_threads},
    {"command", whole_command},
};

}  // namespace
}  // namespace biokern::bench
