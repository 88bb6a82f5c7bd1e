// A table of scores, read by an indexed load, and affine gaps:
//
//     cell[i][j]    = max(cell[i-1][j-1] + table[query[i]][target[j]], down[i-1][j], across[i][j-1])
//     down[i][j]    = max(cell[i][j] - open, down[i-1][j] - extend)
//     across[i][j]  = max(cell[i][j] - open, across[i][j-1] - extend)
//
// Letters count from 1. Column 0 has the letter 0, which scores kLowest and resets `across`, so no boundary needs a
// test.
#include <algorithm>

#include "cgra/nw/lanes.hpp"

namespace biokern::cgra {
namespace {

constexpr Word kLowest = -(1 << 28);

Substitutions match_table(std::string_view query, std::string_view target, const NwOptions& nw) {
  Substitutions table{.letters = "T"};
  for (const std::string_view side : {query, target}) {
    for (const char letter : side) {
      if (upper_case(letter) != 'U' && table.letters.find(upper_case(letter)) == std::string::npos)
        table.letters += upper_case(letter);
    }
  }
  for (const char a : table.letters) {
    for (const char b : table.letters) table.scores.push_back(a == b ? nw.match : nw.mismatch);
  }
  return table;
}

/// Whether the matrix is for nucleotides, and gives U no scores of its own.
bool reads_u_as_t(const Substitutions& table) {
  const auto& [letters, scores] = table;
  const std::size_t t = letters.find('T');
  const std::size_t u = letters.find('U');
  if (t == std::string::npos || letters.find_first_not_of("ACGTUSWRYKMBVHDNX*") != std::string::npos) return false;
  const std::size_t size = letters.size();
  for (std::size_t k = 0; k < size && u != std::string::npos; ++k) {
    if (scores[u * size + k] != scores[t * size + k] || scores[k * size + u] != scores[k * size + t]) return false;
  }
  return true;
}

/// Each letter's number, times `scale`.
void encode(std::string_view side, std::string_view role, const std::string& letters, bool u_is_t, Index scale,
            Word* out) {
  for (std::size_t i = 0; i < side.size(); ++i) {
    const char letter = upper_case(side[i]);
    const std::size_t code = letters.find(u_is_t && letter == 'U' ? 'T' : letter);
    if (code == std::string::npos)
      refuse("the {} has '{}' at {}, but the matrix has only {}", role, side[i], i, letters);
    out[i] = static_cast<Word>(static_cast<Index>(code + 1) * scale);
  }
}

/// `rows` is the address of a row of `down` for each lane that loads one.
void add_lane(Lanes& lanes, int lane, Index rows) {
  const NwProgram& program = lanes.program;
  const auto [table, letters, open, extend] = *program.affine;
  const auto own = [&](std::string_view role) { return Lanes::stream(role, lane); };
  const auto walk_row = [&](Node& node, int row) {
    node.base = rows + row * program.pitch;
    node.loops = {{lanes.strips, 0}, {program.pitch, 1}};
  };
  lanes.add_letters(lane);
  const bool loads = lanes.loads_above(lane);
  if (loads) {
    lanes.walk_rows(lanes.add("above", lane, Op::load, {lanes.after_write("write", lane)}), lane);
    walk_row(lanes.add("falling", lane, Op::load, {lanes.after_write("keep", lane)}), lane);
  }
  const Operand corner = loads ? Lanes::delayed("above", lane) : Lanes::delayed("cell", lane - 1);
  const Operand falling = loads ? own("falling") : Lanes::stream("down", lane - 1);

  lanes.add("index", lane, Op::add, {own("query"), lanes.letter(lane)});
  Node& pair = lanes.add("pair", lane, Op::gather, {own("index")});
  pair.base = table;
  pair.size = letters * letters;
  pair.loops = {{program.steps, 0}};
  lanes.add("diagonal", lane, Op::add, {corner, own("pair")});
  lanes.add("better", lane, Op::max, {own("diagonal"), falling});
  lanes.add("left", lane, Op::select, {lanes.letter(lane), Lanes::delayed("across", lane), constant(kLowest)});
  lanes.add("cell", lane, Op::max, {own("better"), own("left")});
  lanes.add("opened", lane, Op::sub, {own("cell"), constant(static_cast<Word>(open))});
  lanes.add("longer", lane, Op::sub, {own("left"), constant(static_cast<Word>(extend))});
  lanes.add("across", lane, Op::max, {own("opened"), own("longer")});
  lanes.add("deeper", lane, Op::sub, {falling, constant(static_cast<Word>(extend))});
  lanes.add("down", lane, Op::max, {own("opened"), own("deeper")});
  lanes.walk_rows(lanes.add("write", lane, Op::store, {own("cell")}), lane + 1);
  const int next = (lane + 1) % lanes.count;
  if (lanes.loads_above(next)) walk_row(lanes.add("keep", lane, Op::store, {own("down")}), next);
}

}  // namespace

void map_affine(Lanes& lanes, std::string_view query, std::string_view target, const NwOptions& nw) {
  NwProgram& program = lanes.program;
  MemoryImage& memory = program.memory;
  const Substitutions table = nw.matrix ? *nw.matrix : match_table(query, target, nw);
  const Index letters = std::ssize(table.letters) + 1;
  const auto [open, extend] = gap_costs(nw);
  const Index rows = std::ssize(memory);
  const Index scores = rows + (lanes.tiled ? lanes.count : 1) * program.pitch;
  program.affine = {scores, letters, open, extend};
  memory.resize(scores + letters * letters);

  const bool u_is_t = !nw.matrix || reads_u_as_t(table);
  encode(query, "query", table.letters, u_is_t, letters, memory.data());
  encode(target, "target", table.letters, u_is_t, 1, memory.data() + program.target + 1);
  for (Index row = 0; row < letters; ++row) {
    memory[scores + row * letters] = kLowest;
    if (row > 0)
      std::copy_n(table.scores.begin() + (row - 1) * (letters - 1), letters - 1, &memory[scores + row * letters + 1]);
  }
  for (Index j = 0; j <= program.target_length; ++j) {
    memory[program.matrix + j] = j == 0 ? 0 : static_cast<Word>(-open - (j - 1) * extend);
    memory[rows + j] = memory[program.matrix + j] - open;
  }
  for (int lane = 0; lane < lanes.count; ++lane) add_lane(lanes, lane, rows);
}

Alignment trace_affine(const NwProgram& program, const MemoryImage& memory) {
  const NwProgram::Affine& scoring = *program.affine;
  const auto cell = [&](Index i, Index j) -> Index { return memory[program.matrix + i * program.pitch + j]; };
  Index i = program.query_length;
  Index j = program.target_length;
  // The shortest gap that explains the cell, or 0.
  const auto gap = [&](Index most, Index rows, Index columns) {
    for (Index length = 1; length <= most; ++length) {
      if (cell(i - length * rows, j - length * columns) - scoring.open - (length - 1) * scoring.extend == cell(i, j))
        return length;
    }
    return Index{0};
  };
  Alignment path{.score = cell(i, j)};
  while (i > 0 || j > 0) {
    const Index row = i > 0 ? program.memory[i - 1] : 0;
    const Index column = program.memory[program.target + j];
    if (i > 0 && j > 0 && cell(i - 1, j - 1) + program.memory[scoring.table + row + column] == cell(i, j)) {
      path.cigar += row == column * scoring.letters ? '=' : 'X';
      --i;
      --j;
    } else if (const Index up = gap(i, 1, 0); up > 0) {
      path.cigar.append(up, 'I');
      i -= up;
    } else if (const Index left = gap(j, 0, 1); left > 0) {
      path.cigar.append(left, 'D');
      j -= left;
    } else {
      refuse("cell {},{} follows from none before it; this memory is not from a run of the program", i, j);
    }
  }
  return path;
}

}  // namespace biokern::cgra
