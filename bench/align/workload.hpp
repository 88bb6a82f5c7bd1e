// The inputs of the alignment benchmarks, and timing biokern on them.
#pragma once

#include "biokern/align/search.hpp"
#include "harness/bench.hpp"

namespace biokern::bench {

struct Workload {
  std::string name;
  std::vector<std::string> queries;
  std::vector<std::string> targets;
  align::Options options;

  [[nodiscard]] std::size_t pairs() const { return options.paired ? queries.size() : queries.size() * targets.size(); }
  [[nodiscard]] const std::string& query(std::size_t pair) const {
    return queries[options.paired ? pair : pair / targets.size()];
  }
  [[nodiscard]] const std::string& target(std::size_t pair) const { return targets[pair % targets.size()]; }
  [[nodiscard]] double cells() const;
  /// Such as "12.3 GCUPS", counting skipped cells too.
  [[nodiscard]] std::string rate(Measurement measurement) const;
};

/// Related DNA pairs of 256 letters each, scored +1, -1 and 1 for each letter of a gap.
[[nodiscard]] Workload dna_pairs(Index count, bool score_only);
/// `copies` of 196 Swiss-Prot entries, all against all, with BLOSUM62 11/1. These are empty without the real data.
[[nodiscard]] std::optional<Workload> proteins(int copies, bool score_only);
/// The first `queries` of CUDASW++'s twenty against `copies` of those entries, locally.
[[nodiscard]] std::optional<Workload> protein_search(int queries, int copies);
/// Simulated pairs with that share of edits, three fifths of them substitutions, and traceback.
[[nodiscard]] Workload read_pairs(Index count, Index length, double edits, const align::Options& scoring);
/// 16S reads, every other one reversed, against the genes: each one's best hit.
[[nodiscard]] std::optional<Workload> amplicons();
[[nodiscard]] std::optional<Workload> mitochondria();
[[nodiscard]] std::optional<Workload> hifi_pairs();
[[nodiscard]] std::optional<Workload> nanopore_pair();

struct Timed {
  Measurement measurement;
  align::Result result;
};

/// From text in host memory to scores and CIGARs there.
[[nodiscard]] Timed time_biokern(Context& context, const Workload& workload);
/// The same for the hits that its options ask for.
[[nodiscard]] Measurement time_search(Context& context, const Workload& workload, align::Hits& found);
/// The command, from FASTA files to a TSV file.
[[nodiscard]] Measurement time_command(const Workload& workload, const std::string& device);
/// A peer's script on the workload, whose queries meet every target. Empty if it is missing or its scores are not
/// `expected`.
[[nodiscard]] std::optional<Measurement> time_script(const std::string& script, const Workload& workload,
                                                     const std::vector<double>& expected);

}  // namespace biokern::bench
