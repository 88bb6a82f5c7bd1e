#include "align/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <iterator>

#include "biokern/io/sequences.hpp"
#include "biokern/simulate/sequences.hpp"

namespace biokern::bench {
namespace {

/// In upper case, which some peers need.
std::vector<std::string> letters_of(const std::filesystem::path& path) {
  std::vector<std::string> all;
  for (io::Sequence& record : io::read_sequences(path)) {
    for (char& letter : record.letters) letter = static_cast<char>(std::toupper(letter));
    all.push_back(std::move(record.letters));
  }
  return all;
}

std::optional<Workload> from_files(std::string name, const std::string& queries, const std::string& targets,
                                   align::Options options) {
  const auto first = real_data("align/" + queries);
  if (first.empty()) return {};
  return Workload{std::move(name), letters_of(first), letters_of(first.parent_path() / targets), std::move(options)};
}

std::string write_scratch(const std::string& name, const std::vector<std::string>& sequences) {
  std::ofstream file(scratch(name));
  for (std::size_t i = 0; i < sequences.size(); ++i) file << ">s" << i << '\n' << sequences[i] << '\n';
  return scratch(name);
}

}  // namespace

double Workload::cells() const {
  double total = 0;
  for (std::size_t i = 0; i < pairs(); ++i) total += static_cast<double>(query(i).size() * target(i).size());
  return total;
}

std::string Workload::rate(Measurement measurement) const {
  return fmt::format("{:.1f} GCUPS", cells() / measurement.seconds / 1e9);
}

Workload dna_pairs(Index count, bool score_only) {
  constexpr Index kLength = 256;
  auto pairs = simulate::sequences({.pairs = count, .length = kLength + 64});
  for (auto* side : {&pairs.queries, &pairs.targets}) {
    for (std::string& sequence : *side) sequence.resize(kLength, 'A');
  }
  return {fmt::format("{} DNA pairs of 256 x 256, linear gaps, {}", count, score_only ? "score" : "traceback"),
          std::move(pairs.queries),
          std::move(pairs.targets),
          {.match = 1, .mismatch = -1, .gap_open = 1, .gap_extend = 1, .paired = true, .score_only = score_only}};
}

std::optional<Workload> proteins(int copies, bool score_only) {
  auto workload = from_files(
      fmt::format("{} x sprot196, all against all, BLOSUM62 11/1, {}", copies, score_only ? "score" : "traceback"),
      "sprot196.fa", "sprot196.fa", {.matrix = "BLOSUM62", .gap_open = 11, .gap_extend = 1, .score_only = score_only});
  if (!workload) return {};
  for (int i = 1; i < copies; ++i)
    workload->queries.insert(workload->queries.end(), workload->targets.begin(), workload->targets.end());
  workload->targets = workload->queries;
  return workload;
}

std::optional<Workload> protein_search(int queries, int copies) {
  auto workload = from_files(
      fmt::format("{} CUDASW++ queries against {} x sprot196, local, BLOSUM62 11/1, score", queries, copies),
      "cudasw-queries.fa", "sprot196.fa",
      {.matrix = "BLOSUM62", .gap_open = 11, .gap_extend = 1, .score_only = true, .mode = align::Mode::local});
  if (!workload) return {};
  workload->queries.resize(queries);
  const std::vector<std::string> entries = workload->targets;
  // Each copy is rotated, so that no two targets are equal.
  for (int copy = 1; copy < copies; ++copy) {
    for (std::string entry : entries) {
      std::ranges::rotate(entry, entry.begin() + copy % std::ssize(entry));
      workload->targets.push_back(std::move(entry));
    }
  }
  return workload;
}

Workload read_pairs(Index count, Index length, double edits, const align::Options& scoring) {
  auto pairs = simulate::sequences(
      {.pairs = count, .length = length, .substitution_rate = 0.6 * edits, .gap_rate = 0.2 * edits});
  Workload workload{fmt::format("{} pairs of {} at {:g}%, {}/{}/{}/{}, traceback", count, length, 100 * edits,
                                *scoring.match, *scoring.mismatch, *scoring.gap_open, *scoring.gap_extend),
                    std::move(pairs.queries), std::move(pairs.targets), scoring};
  workload.options.paired = true;
  return workload;
}

std::optional<Workload> amplicons() {
  auto workload = from_files(
      "100 16S reads against 3,994 genes, both strands, best hit", "../search/sam1F.fastq.gz", "ten_16s.100.fa.gz",
      {.free_ends = {.target_start = true, .target_end = true}, .strand = align::Strand::both, .top = 1});
  if (!workload) return {};
  workload->queries.resize(100);
  for (std::size_t i = 1; i < 100; i += 2) workload->queries[i] = align::reverse_complement(workload->queries[i]);
  return workload;
}

std::optional<Workload> mitochondria() {
  return from_files("Human and orangutan mitochondria, 2/-4/6/2, traceback", "mt-human.fa", "mt-orang.fa",
                    {.match = 2, .mismatch = -4, .gap_open = 6, .gap_extend = 2, .paired = true});
}

std::optional<Workload> hifi_pairs() {
  return from_files("50 HiFi pairs, 0/-4/8/2, traceback", "hifi-query.fa", "hifi-target.fa",
                    {.match = 0, .mismatch = -4, .gap_open = 8, .gap_extend = 2, .paired = true});
}

std::optional<Workload> nanopore_pair() {
  std::ifstream file(real_data("align/ont-pair.seq"));
  std::string query;
  std::string target;
  if (!(file >> query >> target)) return {};
  return Workload{"The 500 kb Nanopore pair, edit path",
                  {query.substr(1)},
                  {target.substr(1)},
                  {.match = 0, .mismatch = -1, .gap_open = 1, .gap_extend = 1, .paired = true}};
}

Timed time_biokern(Context& context, const Workload& workload) {
  const std::vector<std::string_view> queries(workload.queries.begin(), workload.queries.end());
  const std::vector<std::string_view> targets(workload.targets.begin(), workload.targets.end());
  Timed timed;
  timed.measurement = measure([&] { timed.result = align::pairwise(context, queries, targets, workload.options); });
  return timed;
}

Measurement time_search(Context& context, const Workload& workload, align::Hits& found) {
  const std::vector<std::string_view> queries(workload.queries.begin(), workload.queries.end());
  const std::vector<std::string_view> targets(workload.targets.begin(), workload.targets.end());
  return measure([&] { found = align::search(context, queries, targets, workload.options); });
}

std::optional<Measurement> time_script(const std::string& script, const Workload& workload,
                                       const std::vector<double>& expected) {
  const align::Matrix matrix = *align::built_in_matrix(workload.options.matrix);
  std::ofstream(scratch("matrix.txt")) << fmt::format("{} {}", matrix.letters, fmt::join(matrix.scores, " "));
  const auto measurement =
      measure_python("align/" + script, {write_scratch("proteins.fa", workload.targets), scratch("scores.txt"),
                                         scratch("matrix.txt"), write_scratch("queries.fa", workload.queries),
                                         workload.options.mode == align::Mode::local ? "sw" : "nw"});
  if (!measurement) return {};
  std::ifstream file(scratch("scores.txt"));
  if (std::vector<double>(std::istream_iterator<double>(file), {}) == expected) return measurement;
  fmt::print(stderr, "left out {}: its scores differ (it ran at {})\n", script, workload.rate(*measurement));
  return {};
}

Measurement time_command(const Workload& workload, const std::string& device) {
  std::vector<std::string> words{executable(),
                                 "align",
                                 write_scratch("query.fa", workload.queries),
                                 write_scratch("target.fa", workload.targets),
                                 "--device",
                                 device,
                                 "-o",
                                 scratch("out.tsv")};
  align::Options options = workload.options;
  for (const Option& option : describe(options)) {
    if (option.kind == Option::Kind::flag) {
      if (option.format() == "true") words.push_back("--" + option.name);
    } else if (!option.format().empty()) {
      words.push_back(fmt::format("--{}={}", option.name, option.format()));
    }
  }
  return measure_command(words);
}

}  // namespace biokern::bench
