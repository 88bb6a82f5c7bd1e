#include <algorithm>

#include "cgra/graph.hpp"
#include "core/text.hpp"

namespace biokern::cgra {

OptionList describe(Machine& machine) {
  auto& [array, cache, dram] = machine;
  const Bounds clocks = between(1, 1e6);
  return {option("array.rows", array.rows, "Rows of processing elements", between(1, 256)),
          option("array.columns", array.columns, "Columns of processing elements", between(1, 256)),
          option("array.clock_mhz", array.clock_mhz, "Clock of the array and cache", between(1, 1e4)),
          option("array.link_cycles", array.link_cycles, "Cycles that a token spends on a link", between(0, 1000)),
          option("array.queue_depth", array.queue_depth, "Tokens in an input queue and its link", between(1, 1024)),
          option("array.outstanding", array.outstanding, "Requests in flight per load/store unit", between(1, 1024)),
          option("cache.size_bytes", cache.size_bytes, "Capacity", between(16, 1 << 28)),
          option("cache.line_bytes", cache.line_bytes, "Line size", between(16, 4096)),
          option("cache.ways", cache.ways, "Lines in a set", between(1, 1024)),
          option("cache.banks", cache.banks, "Word-interleaved banks of one port each", between(1, 1024)),
          option("cache.hit_cycles", cache.hit_cycles, "Latency of a hit", between(1, 1000)),
          option("cache.miss_registers", cache.miss_registers, "Lines that may be on their way", between(1, 1024)),
          option("cache.ideal", cache.ideal, "Every access hits, without conflicts"),
          option("dram.clock_mhz", dram.clock_mhz, "Bus clock; 16 bytes move in each", between(1, 1e4)),
          option("dram.banks", dram.banks, "Banks, each with one open row", between(1, 1024)),
          option("dram.row_bytes", dram.row_bytes, "Row size", between(16, 1 << 20)),
          option("dram.cl", dram.cl, "From a read or write command to its data", clocks),
          option("dram.trcd", dram.trcd, "From opening a row to a command", clocks),
          option("dram.trp", dram.trp, "To close a row", clocks),
          option("dram.tras", dram.tras, "Least time that a row stays open", clocks),
          option("dram.trfc", dram.trfc, "Length of a refresh", clocks),
          option("dram.trefi", dram.trefi, "Interval of refreshes", between(1, 1e9))};
}

const Option& parameter(const OptionList& machine, std::string_view name) {
  if (const Option* field = find_option(machine, name)) return *field;
  std::string names;
  for (const Option& field : machine) names += " " + field.name;
  refuse("the machine has no parameter '{}'; it has{}", name, names);
}

void set(Machine& machine, std::string_view assignment) {
  const auto parts = split(assignment, '=');
  if (parts.size() != 2) refuse("'{}' is not NAME=VALUE, such as cache.size_bytes=512", assignment);
  parameter(describe(machine), parts[0]).parse(parts[1]);
}

void check_machine(Machine machine) {
  validate(describe(machine));
  const auto& [array, cache, dram] = machine;
  if (cache.line_bytes % 16 != 0) refuse("cache.line_bytes is {} but must be a multiple of 16", cache.line_bytes);
  if (const int set_bytes = cache.line_bytes * cache.ways; cache.size_bytes % set_bytes != 0)
    refuse("cache.size_bytes is {} but must be a multiple of line_bytes times ways, {}", cache.size_bytes, set_bytes);
  if (dram.row_bytes % cache.line_bytes != 0)
    refuse("dram.row_bytes is {} but must be a multiple of cache.line_bytes, {}", dram.row_bytes, cache.line_bytes);
  if (dram.trefi < 2 * dram.trfc) refuse("dram.trefi is {} but must be at least twice dram.trfc", dram.trefi);
}

OptionList describe(Options& options) {
  return {option("seed", options.seed, "Seed of the placer and of the jitter", at_least(0)),
          option("jitter", options.jitter, "Delay each memory access by up to this many cycles", between(0, 1e6)),
          option("ignore-placement", options.ignore_placement, "Place every node anew"),
          option("place-moves", options.place_moves, "The placer's effort: the most moves in each of its attempts",
                 at_least(0)),
          option("max-nodes", options.max_nodes, "Most nodes in a graph", at_least(1)),
          option("max-words", options.max_words, "Most words of simulated memory", between(1, 0x1p31)),
          option("max-cycles", options.max_cycles, "Most cycles to simulate", between(1, 1e14)),
          option("allow-hazards", options.allow_hazards, "Only warn of unordered accesses and of work left over")};
}

OptionList describe(NwOptions& options) {
  return {choice("mapping", options.mapping, {"serial", "wavefront", "window"}, "How cells are laid on the array"),
          option("window", options.window, "Side of the sliding window; less by default where 9 does not fit",
                 between(2, 257)),
          option("tile", options.tile, "Side of the wavefront's tiles; less by default where 8 does not fit",
                 between(1, 256)),
          option("match", options.match, "Score of equal letters", between(-1000, 1000)),
          option("mismatch", options.mismatch, "Score of unequal letters", between(-1000, 1000)),
          option("gap", options.gap, "Cost of each letter of a gap", between(0, 1000)),
          option("gap-open", options.gap_open,
                 "A gap of L letters costs open + (L-1)*extend; --gap, or else 11 with a matrix", between(0, 1000)),
          option("gap-extend", options.gap_extend, "Cost of each further letter; --gap if not given", between(0, 1000)),
          method_option(options.method)};
}

}  // namespace biokern::cgra
