// Match and mismatch scores with linear gaps.
//
// A cell's word is kBias + 4 * score + direction, so one maximum picks both, and 0 is below every score.
// A letter's word is the letter above kScoreMask, so `and` with it strips a cell of its direction. The word after the
// target's last letter is 0: that padding column clears the lane for its next row, without a boundary test.
#include <algorithm>

#include "cgra/nw/lanes.hpp"

namespace biokern::cgra {
namespace {

constexpr Word kBias = 1 << 23;
constexpr Word kScoreMask = 0xFFFFFC;
constexpr Word kFromUp = 1;
constexpr Word kFromDiagonal = 2;

Word letter_word(char letter) { return (upper_case(letter) == 'U' ? 'T' : upper_case(letter)) << 24 | kScoreMask; }

/// Loads a row of cells as `word`, and strips them of their directions as `score`.
void add_row(Lanes& lanes, std::string_view word, std::string_view score, int lane, int row, Operand after) {
  lanes.walk_rows(lanes.add(word, lane, Op::load, {std::move(after)}), row);
  lanes.add(score, lane, Op::bit_and, {Lanes::stream(word, lane), lanes.letter(lane)});
}

/// From the scores `up`, `corner` and the lane's own, to the node `cell`.
void add_cell(Lanes& lanes, int lane, const NwOptions& nw, const Operand& up, Operand corner) {
  const auto own = [&](std::string_view role) { return Lanes::stream(role, lane); };
  corner.initial = {0};
  lanes.add("pair", lane, Op::cmpsel,
            {own("query"), lanes.letter(lane), constant(4 * nw.match + kFromDiagonal),
             constant(4 * nw.mismatch + kFromDiagonal)});
  lanes.add("diagonal", lane, Op::add, {corner, own("pair")});
  lanes.add("side", lane, Op::maxflag, {up, Lanes::delayed("score", lane), constant(kFromUp)});
  lanes.add("gapped", lane, Op::sub, {own("side"), constant(4 * gap_costs(nw).first)});
  lanes.add("cell", lane, Op::max, {own("diagonal"), own("gapped")});
}

Node& add_write(Lanes& lanes, int lane) {
  Node& write = lanes.add("write", lane, Op::store, {Lanes::stream("cell", lane)});
  lanes.walk_rows(write, lane + 1);
  return write;
}

/// The left and diagonal neighbours wait in queues.
void add_lane(Lanes& lanes, int lane, const NwOptions& nw) {
  if (lanes.loads_above(lane)) {
    // The last lane's store counts out the tiles itself.
    Operand after = lanes.after_write("write", lane);
    after.every = 1;
    add_row(lanes, "above", "up", lane, lane, after);
  } else {
    lanes.add("up", lane, Op::pass, {Lanes::stream("score", lane - 1)});
  }
  add_cell(lanes, lane, nw, Lanes::stream("up", lane), Lanes::stream("up", lane));
  lanes.add("score", lane, Op::bit_and, {Lanes::stream("cell", lane), lanes.letter(lane)});
  add_write(lanes, lane).batch = lanes.tiled && lane == lanes.count - 1 ? lanes.count : 1;
}

/// The window reads two cells above its first lane. The other mappings read every neighbour from memory, though a cell
/// that is left of one lane and above the next only once: 2 N + 1 words for N cells.
void add_papers_lane(Lanes& lanes, int lane, const NwOptions& nw) {
  if (lane == 0) add_row(lanes, "above", "up", lane, lane, lanes.after_write("write", lane));
  const Operand up = lane == 0 ? Lanes::stream("up", 0) : Lanes::stream("score", lane - 1);
  if (lanes.loads_above(lane)) add_row(lanes, "beyond", "corner", lane, lane, up);
  add_cell(lanes, lane, nw, up, lanes.loads_above(lane) ? Lanes::stream("corner", lane) : up);
  if (nw.mapping == Mapping::window)
    lanes.add("score", lane, Op::bit_and, {Lanes::stream("cell", lane), lanes.letter(lane)});
  else
    add_row(lanes, "left", "score", lane, lane + 1, Lanes::stream("write", lane));
  add_write(lanes, lane);
}

Node& node_of(Lanes& lanes, std::string_view role, int lane) {
  return *std::ranges::find(lanes.program.graph.nodes, Lanes::name(role, lane), &Node::name);
}

/// One row, and a way back to the column of the load that waits for the store.
void lay_out_one(Lanes& lanes, const Machine::Array& array) {
  int column = -1;
  for (const std::string_view role : {"query", "up", "pair", "diagonal", "side", "gapped", "score", "cell"})
    node_of(lanes, role, 0).site = Site{0, column++};
  node_of(lanes, "target", 0).site = Site{0, array.columns};
  node_of(lanes, "above", 0).site = Site{-1, 0};
  node_of(lanes, "write", 0).site = Site{array.rows, 0};
  node_of(lanes, "write", 0).operands[0] = Lanes::stream("via", 1);
  lanes.add("via", 0, Op::pass, {Lanes::stream("cell", 0)}).site = Site{1, 6};
  lanes.add("via", 1, Op::pass, {Lanes::stream("via", 0)}).site = Site{1, 0};
}

/// Gives each lane a row of the array, and lines up in columns what passes between lanes.
void lay_out(Lanes& lanes, const Machine::Array& array) {
  const int count = lanes.count;
  if (std::max(count, 2) > array.rows || array.columns < std::max(8, lanes.tiled ? count : 0)) return;
  if (count == 1) return lay_out_one(lanes, array);
  for (int lane = 0; lane < count; ++lane) {
    std::vector<bool> taken(array.columns);
    const auto pin = [&](std::string_view role, int row, int column) {
      node_of(lanes, role, lane).site = Site{row, column};
      if (row == lane && column >= 0 && column < array.columns) taken[column] = true;
    };
    const int up = lanes.loads_above(lane) ? lane : 1 + lane % 2;
    pin("up", lane, up);
    pin("query", lane, -1);
    if (lanes.loads_above(lane)) pin("above", -1, up);
    if (lanes.tiled || lane == count - 1) {
      pin("cell", lane, (lane + 1) % count);
      pin("write", array.rows, (lane + 1) % count);
    } else {
      pin("write", lane, array.columns);
    }
    if (lanes.tiled) {
      pin("target", lane, array.columns);
    } else {
      pin("letter", lane, 3);
      pin("score", lane, 1 + (lane + 1) % 2);
      if (lane == 0) pin("target", -1, 3);
    }
    for (const std::string_view role : {"pair", "diagonal", "side", "gapped", "cell", "score"}) {
      if (!node_of(lanes, role, lane).site)
        pin(role, lane, static_cast<int>(std::find(taken.begin(), taken.end(), false) - taken.begin()));
    }
  }
}

}  // namespace

void map_linear(Lanes& lanes, std::string_view query, std::string_view target, const NwOptions& nw,
                const Machine::Array& array) {
  NwProgram& program = lanes.program;
  std::ranges::transform(query, program.memory.begin(), letter_word);
  program.memory[program.target] = kScoreMask;
  std::ranges::transform(target, program.memory.begin() + program.target + 1, letter_word);
  for (Index j = 0; j <= program.target_length; ++j)
    program.memory[program.matrix + j] = static_cast<Word>(kBias - 4 * j * gap_costs(nw).first);
  for (int lane = 0; lane < lanes.count; ++lane) {
    lanes.add_letters(lane);
    (nw.method == Method::paper ? add_papers_lane : add_lane)(lanes, lane, nw);
  }
  if (nw.method != Method::paper) lay_out(lanes, array);
}

Alignment trace_linear(const NwProgram& program, const MemoryImage& memory) {
  Index i = program.query_length;
  Index j = program.target_length;
  const auto cell = [&] { return memory[program.matrix + i * program.pitch + j]; };
  Alignment path{.score = (Index{cell()} - kBias) >> 2};
  while (i > 0 || j > 0) {
    if (i > 0 && j > 0 && (cell() & kFromDiagonal) != 0) {
      path.cigar += memory[--i] == memory[program.target + j--] ? '=' : 'X';
    } else if (i > 0 && (j == 0 || (cell() & kFromUp) != 0)) {
      path.cigar += 'I';
      --i;
    } else {
      path.cigar += 'D';
      --j;
    }
  }
  return path;
}

}  // namespace biokern::cgra
