// Needleman-Wunsch as data-flow graphs. A lane computes one row of each strip of the matrix, a cell at a time.
//
// A cell's word is kBias + 4 * score + direction, so one maximum picks both, and 0 is below every score.
// A letter's word is the letter above kScoreMask, so `and` with it strips a cell of its direction. The word after the
// target's last letter is 0: that padding column clears the lane for its next row, without a boundary test.
#include <algorithm>
#include <cstdlib>

#include "cgra/graph.hpp"

namespace biokern::cgra {
namespace {

constexpr Word kBias = 1 << 23;
constexpr Word kScoreMask = 0xFFFFFC;
constexpr Word kFromUp = 1;
constexpr Word kFromDiagonal = 2;

Word letter_word(char letter) {
  if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  return (letter == 'U' ? 'T' : letter) << 24 | kScoreMask;
}

std::string in_lane(std::string_view role, int lane) { return fmt::format("{}{}", role, lane); }

class Mapper {
 public:
  Mapper(NwProgram& program, const NwOptions& nw, int lanes, Index strips)
      : program_(program), nw_(nw), lanes_(lanes), strips_(strips), tiled_(nw.mapping == Mapping::wavefront) {
    for (int lane = 0; lane < lanes; ++lane) {
      add_inputs(lane);
      add_cell(lane);
    }
  }

  /// Gives each lane a row of the array, and lines up in columns what passes between lanes.
  void lay_out(const Machine::Array& array) {
    if (lanes_ == 1 || lanes_ > array.rows || array.columns < std::max(8, tiled_ ? lanes_ : 0)) return;
    for (int lane = 0; lane < lanes_; ++lane) {
      std::vector<bool> taken(array.columns);
      const auto node = [&](std::string_view role) -> Node& {
        return *std::ranges::find(program_.graph.nodes, in_lane(role, lane), &Node::name);
      };
      const auto pin = [&](std::string_view role, int row, int column) {
        node(role).site = Site{row, column};
        if (row == lane && column >= 0 && column < array.columns) taken[column] = true;
      };
      const int up = tiled_ || lane == 0 ? lane : 1 + lane % 2;
      pin("up", lane, up);
      pin("query", lane, -1);
      if (tiled_ || lane == 0) pin("above", -1, up);
      if (tiled_ || lane == lanes_ - 1) {
        pin("cell", lane, (lane + 1) % lanes_);
        pin("write", array.rows, (lane + 1) % lanes_);
      } else {
        pin("write", lane, array.columns);
      }
      if (tiled_) {
        pin("target", lane, array.columns);
      } else {
        pin("letter", lane, 3);
        pin("score", lane, 1 + (lane + 1) % 2);
        if (lane == 0) pin("target", -1, 3);
      }
      for (const std::string_view role : {"pair", "diagonal", "side", "gapped", "cell", "score"}) {
        if (!node(role).site)
          pin(role, lane, static_cast<int>(std::find(taken.begin(), taken.end(), false) - taken.begin()));
      }
    }
  }

 private:
  Node& add(std::string_view role, int lane, Op op, std::vector<Operand> operands = {}) {
    return program_.graph.add(in_lane(role, lane), op, std::move(operands));
  }

  /// Makes `node` walk along row `row` of every strip.
  void walk_rows(Node& node, int row) const {
    node.base = program_.matrix + row * program_.pitch;
    node.loops = {{strips_, lanes_ * program_.pitch}, {program_.pitch, 1}};
  }

  /// The window hands the target's letters from lane to lane; otherwise each lane loads its own.
  [[nodiscard]] bool hands_on() const { return !tiled_ && lanes_ > 1; }
  [[nodiscard]] Operand letter(int lane) const { return from(in_lane(hands_on() ? "letter" : "target", lane)); }

  void add_inputs(int lane) {
    Node& query = add("query", lane, Op::load);
    query.base = lane;
    query.loops = {{strips_, lanes_}};
    query.repeat = program_.pitch;
    if (!tiled_ && lane > 0) {
      add("letter", lane, Op::pass, {letter(lane - 1)});
      add("up", lane, Op::pass, {from(in_lane("score", lane - 1))});
      return;
    }
    Node& target = add("target", lane, Op::load);
    target.base = program_.target;
    target.loops = {{strips_, 0}, {program_.pitch, 1}};
    if (hands_on()) add("letter", lane, Op::pass, {from(in_lane("target", lane))});

    // A read waits for the write of the row above. The first lane may lead the last by a row, or else by one tile.
    Node& above = add("above", lane, Op::load, {from(in_lane("write", (lane + lanes_ - 1) % lanes_))});
    walk_rows(above, lane);
    if (lane == 0) above.ahead = tiled_ ? lanes_ : program_.pitch;
    if (lane == 0 && tiled_) above.batch = lanes_;
    add("up", lane, Op::bit_and, {from(in_lane("above", lane)), letter(lane)});
  }

  void add_cell(int lane) {
    const auto own = [&](std::string_view role) { return from(in_lane(role, lane)); };
    const auto previous = [&](std::string_view role) { return from(in_lane(role, lane), {0}); };
    add("pair", lane, Op::cmpsel,
        {own("query"), letter(lane), constant(4 * nw_.match + kFromDiagonal),
         constant(4 * nw_.mismatch + kFromDiagonal)});
    add("diagonal", lane, Op::add, {previous("up"), own("pair")});
    add("side", lane, Op::maxflag, {own("up"), previous("score"), constant(kFromUp)});
    add("gapped", lane, Op::sub, {own("side"), constant(4 * nw_.gap)});
    add("cell", lane, Op::max, {own("diagonal"), own("gapped")});
    add("score", lane, Op::bit_and, {own("cell"), letter(lane)});
    Node& write = add("write", lane, Op::store, {own("cell")});
    walk_rows(write, lane + 1);
    if (tiled_ && lane == lanes_ - 1) write.batch = lanes_;
  }

  NwProgram& program_;
  NwOptions nw_;
  int lanes_;
  Index strips_;
  bool tiled_;
};

Index round_up(Index value, Index step) { return (value + step - 1) / step * step; }

}  // namespace

NwProgram map_nw(std::string_view query, std::string_view target, const NwOptions& nw, const Machine& machine,
                 const Options& options) {
  NwOptions checked = nw;
  validate(describe(checked));
  check_machine(machine);
  const bool tiled = nw.mapping == Mapping::wavefront;
  const int lanes = nw.mapping == Mapping::serial ? 1 : tiled ? nw.tile : nw.window - 1;
  NwProgram program{.query_length = std::ssize(query), .target_length = std::ssize(target)};
  const Index rows = round_up(std::max<Index>(program.query_length, 1), lanes);
  const Index line_words = machine.cache.line_bytes / 4;
  program.pitch = round_up(program.target_length + 2, tiled ? lanes : 1);
  program.target = round_up(rows, line_words);
  program.matrix = round_up(program.target + program.pitch, line_words);
  const Index words = program.matrix + (rows + 1) * program.pitch;
  if (words > options.max_words)
    refuse("{} by {} letters need {} words of memory but the limit is {}; raise --max-words", query.size(),
           target.size(), words, options.max_words);
  if ((rows + program.pitch + 2) * std::max({std::abs(nw.match), std::abs(nw.mismatch), nw.gap}) >= kBias / 4)
    refuse("scores of {} by {} letters could pass the {} that a cell holds; use smaller scores", query.size(),
           target.size(), kBias / 4);
  program.useful_share = static_cast<double>(query.size() * target.size()) / static_cast<double>(rows * program.pitch);

  program.memory.resize(words);
  std::ranges::transform(query, program.memory.begin(), letter_word);
  program.memory[program.target] = kScoreMask;
  std::ranges::transform(target, program.memory.begin() + program.target + 1, letter_word);
  for (Index j = 0; j <= program.target_length; ++j)
    program.memory[program.matrix + j] = static_cast<Word>(kBias - 4 * j * nw.gap);
  Mapper(program, nw, lanes, rows / lanes).lay_out(machine.array);
  return program;
}

Alignment read_alignment(const NwProgram& program, const MemoryImage& memory) {
  if (memory.size() != program.memory.size())
    refuse("memory has {} words but the program's has {}", memory.size(), program.memory.size());
  Index i = program.query_length;
  Index j = program.target_length;
  const auto cell = [&] { return memory[program.matrix + i * program.pitch + j]; };
  Alignment alignment{.score = (Index{cell()} - kBias) >> 2};
  std::string steps;
  while (i > 0 || j > 0) {
    if (i > 0 && j > 0 && (cell() & kFromDiagonal) != 0) {
      steps += memory[--i] == memory[program.target + j--] ? '=' : 'X';
    } else if (i > 0 && (j == 0 || (cell() & kFromUp) != 0)) {
      steps += 'I';
      --i;
    } else {
      steps += 'D';
      --j;
    }
  }
  for (auto run = steps.rbegin(); run != steps.rend();) {
    const auto end = std::find_if(run, steps.rend(), [&](char step) { return step != *run; });
    alignment.cigar += fmt::format("{}{}", end - run, *run);
    run = end;
  }
  return alignment;
}

}  // namespace biokern::cgra
