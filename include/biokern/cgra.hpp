// A cycle-level simulator of a coarse-grained reconfigurable array that runs data-flow graphs.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "biokern/core/context.hpp"
#include "biokern/core/error.hpp"
#include "biokern/core/geometry.hpp"
#include "biokern/core/options.hpp"
#include "biokern/core/table.hpp"

namespace biokern::cgra {

/// Arithmetic wraps around.
using Word = std::int32_t;
/// Addresses count words.
using MemoryImage = std::vector<Word>;

/// `describe` explains each field. A load/store unit stands at each end of every row and column.
struct Machine {
  struct Array {
    int rows = 8, columns = 8, clock_mhz = 500, link_cycles = 1, queue_depth = 4, outstanding = 4;
  } array;
  struct Cache {
    int size_bytes = 16384, line_bytes = 64, ways = 4, banks = 8, hit_cycles = 2, miss_registers = 8;
    bool ideal = false;
  } cache;
  /// DDR3-1600 on one 64-bit channel; timings count DRAM clocks.
  struct Dram {
    int clock_mhz = 800, banks = 8, row_bytes = 8192;
    int cl = 11, trcd = 11, trp = 11, tras = 28, trfc = 208, trefi = 6240;
  } dram;
};

/// Names are those of the fields, such as "cache.size_bytes".
[[nodiscard]] OptionList describe(Machine& machine);
/// The one of those that is called `name`. Throws InvalidInput, listing them all.
[[nodiscard]] const Option& parameter(const OptionList& machine, std::string_view name);
/// Applies "cache.size_bytes=512". Throws InvalidInput.
void set(Machine& machine, std::string_view assignment);

/// docs/cgra.md defines each operation.
enum class Op : std::uint8_t {
  pass,
  add,
  sub,
  mul,
  bit_and,
  bit_or,
  bit_xor,
  shl,
  shr,
  lt,
  eq,
  min,
  max,
  maxflag,
  select,
  cmpsel,
  steer,
  merge,
  counter,
  load,
  store,
  gather,
  scatter,
};

/// Load/store units have a row or column of -1, or one past the last.
struct Site {
  int row = 0;
  int column = 0;
  friend constexpr bool operator==(const Site&, const Site&) = default;
};

/// A constant, or the stream of a node's results.
///
/// The operands of a load/store unit that follow its index and its value only order its accesses.
struct Operand {
  /// The name of that node; empty for a constant.
  std::string source;
  Word constant = 0;
  /// Tokens that wait in the queue at the start.
  std::vector<Word> initial;
  /// Such an operand allows `ahead` accesses before its first token, and `grants` more for each `every` tokens.
  Index ahead = 0;
  Index every = 1;
  Index grants = 1;
};

struct Loop {
  Index count = 1;
  Index stride = 0;
};

struct Node {
  std::string name;
  Op op = Op::pass;
  std::vector<Operand> operands;
  /// A counter's values or a unit's addresses: `base` plus each loop's index times its stride, outermost first.
  /// A gather or scatter adds its index, and without loops goes on while tokens come.
  Index base = 0;
  std::vector<Loop> loops;
  /// A load sends each word this many times.
  Index repeat = 1;
  /// A store sends one token for this many finished writes.
  Index batch = 1;
  /// If not 0, the index of a gather or scatter must lie from 0 to below this.
  Index size = 0;
  /// Chosen by `place` when empty.
  std::optional<Site> site;
  /// Its line in the text that it came from, or 0.
  Index line = 0;
  /// It came from version 1 as `load NODE`, which orders the load but looks as if it indexed it.
  bool looks_indexed = false;
};

struct Graph {
  std::vector<Node> nodes;

  /// Appends a node, whose operands may name later ones. The reference holds until the next call.
  Node& add(std::string name, Op op, std::vector<Operand> operands = {});
};

[[nodiscard]] inline Operand from(std::string node, std::vector<Word> initial = {}) {
  return {.source = std::move(node), .initial = std::move(initial)};
}
[[nodiscard]] inline Operand constant(Word value) { return {.constant = value}; }

/// An operand that comes from a node; both ends count the graph's nodes.
struct Link {
  Index source, target;
  bool only_orders;
};

/// Throws InvalidInput for a faulty graph.
[[nodiscard]] std::vector<Link> links_of(const Graph& graph);

struct Options {
  /// Of the placer and of the random delays.
  int seed = 1;
  /// Each memory access takes up to this many cycles longer, at random.
  int jitter = 0;
  bool ignore_placement = false;
  /// Bounds each of the placer's attempts by its work, so that a seed gives the same placement on every computer.
  std::int64_t place_moves = 2'000'000;
  std::int64_t max_nodes = 4096;
  std::int64_t max_words = std::int64_t{1} << 26;
  std::int64_t max_cycles = 1'000'000'000;
  /// Warn of unordered accesses and of work left over, instead of refusing the graph.
  bool allow_hazards = false;
};

[[nodiscard]] OptionList describe(Options& options);

/// These throw InvalidInput with the line of a fault. A graph's text may also be in the loop language.
[[nodiscard]] Graph parse_graph(std::string_view text, const Options& options = {});
[[nodiscard]] MemoryImage parse_memory(std::string_view text, const Options& options = {});
[[nodiscard]] std::string to_text(const Graph& graph);
[[nodiscard]] std::string to_text(const MemoryImage& memory);
[[nodiscard]] std::string to_dot(const Graph& graph);

/// Gives every node a site, and adds `pass` nodes to reach other rows and columns and to balance the queues.
///
/// It chooses among its attempts by running them on `memory`, or without one on zeros. A graph that is placed and
/// routed already stays as it is. Throws InvalidInput naming the resource that ran out.
[[nodiscard]] Graph place(Context& context, Graph graph, const Machine& machine, const Options& options = {},
                          const MemoryImage& memory = {});
/// Throws InvalidInput unless every node has a site of its own kind to itself, in line with its sources.
void check_placement(const Graph& graph, const Machine& machine);

enum class State : std::uint8_t {
  firing,   ///< Computes, or has a request accepted by the cache.
  starved,  ///< Has work begun, but lacks an operand or an ordering token.
  blocked,  ///< Waits for room in a queue, or for memory.
  idle,     ///< Has no operand at all, or has finished.
};
inline constexpr std::array<std::string_view, 4> kStateNames{"firing", "starved", "blocked", "idle"};

/// Either may be empty. `node` counts the nodes of the placed graph.
struct Observer {
  std::function<void(Index cycle, Index node, State state)> on_change;
  std::function<void(Index cycle, Index node, Index address, bool hit)> on_access;
};

struct Traffic {
  Index loads = 0, stores = 0;
  /// Lines fetched, and further accesses that found their line on its way.
  Index cache_misses = 0, merged_misses = 0;
  /// Requests turned away for a cycle.
  Index bank_conflicts = 0, miss_register_stalls = 0;
  Index write_backs = 0, dram_row_hits = 0, dram_refreshes = 0;
};

struct Result {
  /// As placed and routed.
  Graph graph;
  MemoryImage memory;
  /// Until the last write has reached the cache; configuration takes one more for each node.
  Index cycles = 0;
  Index pes_used = 0;
  /// The share of the used PEs' cycles in which they compute; `pass` does not count.
  double utilization = 0;
  /// Cycles for each firing of the busiest PEs, and the least that the loops among them allow; 0 if none fires.
  double initiation_interval = 0;
  double least_interval = 0;
  Traffic traffic;
  /// For each node, its cycles in each State.
  std::vector<std::array<Index, 4>> activity;
};

/// Places the graph if need be, and runs it until every store has finished.
///
/// Throws InvalidInput, naming the nodes, for a deadlock, for two accesses to one address that no token orders (unless
/// both read), and for tokens or loads that are left over.
[[nodiscard]] Result simulate(Context& context, Graph graph, MemoryImage memory, const Machine& machine = {},
                              const Options& options = {}, const Observer& observer = {});

/// The lower bound for a placer: the interval of `result`'s graph, started from `memory`, with every link direct and
/// queues of 256. Unlike `Result::least_interval` it counts memory and the start, but may take further runs.
[[nodiscard]] double unhindered_interval(Context& context, const MemoryImage& memory, const Machine& machine,
                                         const Result& result);

/// One row for each node: its site and its cycles in each state.
[[nodiscard]] Table to_table(const Result& result);

enum class Mapping : std::uint8_t { serial, wavefront, window };

/// Scores for pairs of letters.
struct Substitutions {
  /// In upper case.
  std::string letters;
  /// A row for each letter of the query, and a column for each letter of the target.
  std::vector<Word> scores;
};

struct NwOptions {
  Mapping mapping = Mapping::window;
  /// The side of the window, which computes one cell fewer at once.
  int window = 9;
  int tile = 8;
  int match = 1;
  int mismatch = -1;
  int gap = 1;
  /// A gap of L letters costs `gap_open + (L - 1) * gap_extend`. Either is `gap` when empty.
  std::optional<int> gap_open;
  std::optional<int> gap_extend;
  /// Takes the place of `match` and `mismatch`.
  std::optional<Substitutions> matrix;
  /// With `paper`, the serial and wavefront mappings read every neighbour of a cell from memory, and the window two.
  Method method = Method::best;
};

[[nodiscard]] OptionList describe(NwOptions& options);

/// The cells that are computed at once.
[[nodiscard]] int lanes_of(const NwOptions& nw);
/// The lanes, up to eight, for which `array` has room with this mapping and scoring.
[[nodiscard]] int fitting_lanes(const NwOptions& nw, const Machine::Array& array);

/// Needleman-Wunsch for one pair, ready to simulate.
struct NwProgram {
  Graph graph;
  MemoryImage memory;
  Index query_length = 0, target_length = 0;
  /// Cell (i, j) is at `matrix + i * pitch + j`. The query's letters start at 0.
  Index target = 0, matrix = 0, pitch = 0;
  /// The share of the computed cells that is not padding.
  double useful_share = 0;
  /// Each lane computes this many cells, padding included.
  Index steps = 0;
  /// Set where cells hold plain scores, without directions. Two letters' words add up to their score's place in
  /// `table`.
  struct Affine {
    Index table, letters, open, extend;
  };
  std::optional<Affine> affine;
};

/// Case is ignored, and U is T except under a protein matrix. Throws InvalidInput.
[[nodiscard]] NwProgram map_nw(std::string_view query, std::string_view target, const NwOptions& nw = {},
                               const Machine& machine = {}, const Options& options = {});

struct Alignment {
  Index score = 0;
  /// Such as "12=1X3I". Read from the end, ties prefer a pair of letters, then an insertion.
  std::string cigar;
};

/// Traces back through the cells that a run of `program` left in `memory`.
[[nodiscard]] Alignment read_alignment(const NwProgram& program, const MemoryImage& memory);
/// The words that the run loaded from the matrix of cells, for each step of all lanes.
[[nodiscard]] double reads_per_step(const NwProgram& program, const Result& result);

}  // namespace biokern::cgra
