// The entry points for Needleman-Wunsch: checks, the plan of memory, and the answer.
#include <algorithm>
#include <cmath>

#include "cgra/nw/lanes.hpp"

namespace biokern::cgra {
namespace {

constexpr Index kMostScore = 1 << 21;

Index round_up(Index value, Index step) { return (value + step - 1) / step * step; }

/// Returns the largest change that one letter can make to a score.
Index check_scoring(NwOptions nw) {
  validate(describe(nw));
  const auto [open, extend] = gap_costs(nw);
  if (open < extend)
    refuse("--gap-open {} is less than --gap-extend {}; a gap of L letters costs open + (L-1)*extend", open, extend);
  if (nw.method == Method::paper && is_affine(nw))
    refuse("the paper has neither a matrix nor affine gaps; leave out --method, or give only --gap");
  if (!nw.matrix) return std::max({std::abs(nw.match), std::abs(nw.mismatch), open});
  const auto& [letters, scores] = *nw.matrix;
  if (letters.empty() || letters.size() > 256 || scores.size() != letters.size() * letters.size())
    refuse("the matrix has {} letters and {} scores, but needs a score for each two letters", letters.size(),
           scores.size());
  const auto [least, most] = std::ranges::minmax(scores);
  return std::max<Index>({-Index{least}, most, open});
}

}  // namespace

NwProgram map_nw(std::string_view query, std::string_view target, const NwOptions& nw, const Machine& machine,
                 const Options& options) {
  const Index largest = check_scoring(nw);
  check_machine(machine);
  NwProgram program{.query_length = std::ssize(query), .target_length = std::ssize(target)};
  Lanes lanes(program, nw);
  const Index rows = lanes.strips * lanes.count;
  const Index line_words = machine.cache.line_bytes / 4;
  program.pitch = round_up(program.target_length + 2, lanes.tiled ? lanes.count : 1);
  program.target = round_up(rows, line_words);
  program.matrix = round_up(program.target + program.pitch, line_words);
  program.steps = lanes.strips * program.pitch;
  program.useful_share = static_cast<double>(query.size() * target.size()) / static_cast<double>(rows * program.pitch);
  const auto check_words = [&](Index words) {
    if (words <= options.max_words) return words;
    refuse("{} by {} letters need {} words of memory but the limit is {}; raise --max-words", query.size(),
           target.size(), words, options.max_words);
  };
  const Index words = check_words(program.matrix + (rows + 1) * program.pitch);
  if ((rows + program.pitch + 2) * largest >= kMostScore)
    refuse("scores of {} by {} letters could pass the {} that a cell holds; use smaller scores", query.size(),
           target.size(), kMostScore);
  program.memory.resize(words);
  if (is_affine(nw))
    map_affine(lanes, query, target, nw);
  else
    map_linear(lanes, query, target, nw, machine.array);
  check_words(std::ssize(program.memory));
  return program;
}

int fitting_lanes(const NwOptions& nw, const Machine::Array& array) {
  NwOptions trial = nw;
  for (trial.tile = 8; trial.tile > 1; --trial.tile) {
    trial.window = trial.tile + 1;
    const Graph graph = map_nw("", "", trial, {.array = array}).graph;
    const Index ports = std::ranges::count_if(graph.nodes, uses_memory, &Node::op);
    const Index pes = std::ssize(graph.nodes) - ports;
    // Unless it comes laid out, the routes need room: about a PE for each load/store unit.
    if (graph.nodes[0].site ||
        (pes + ports <= array.rows * array.columns && 2 * ports <= 3 * (array.rows + array.columns)))
      break;
  }
  return trial.tile;
}

Alignment read_alignment(const NwProgram& program, const MemoryImage& memory) {
  if (memory.size() != program.memory.size())
    refuse("memory has {} words but the program's has {}", memory.size(), program.memory.size());
  const auto [score, steps] = program.affine ? trace_affine(program, memory) : trace_linear(program, memory);
  Alignment alignment{.score = score};
  for (auto run = steps.rbegin(); run != steps.rend();) {
    const char letter = *run;
    const auto end = std::find_if(run, steps.rend(), [&](char step) { return step != letter; });
    alignment.cigar += fmt::format("{}{}", end - run, letter);
    run = end;
  }
  return alignment;
}

double reads_per_step(const NwProgram& program, const Result& result) {
  Index words = 0;
  for (std::size_t i = 0; i < result.graph.nodes.size(); ++i) {
    const Node& node = result.graph.nodes[i];
    if (node.op == Op::load && node.base >= program.matrix) words += result.activity[i][0];
  }
  // The run ends with the last write, before the reads of that very cell.
  return std::round(100 * static_cast<double>(words) / static_cast<double>(program.steps)) / 100;
}

}  // namespace biokern::cgra
