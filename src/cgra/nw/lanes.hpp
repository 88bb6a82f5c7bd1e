// Needleman-Wunsch as data-flow graphs. A lane computes one row of each strip of the matrix, a cell at a time.
#pragma once

#include "cgra/graph.hpp"

namespace biokern::cgra {

/// What the mappings share: nodes named by their role and lane, and the walks through memory.
class Lanes {
 public:
  Lanes(NwProgram& mapped, const NwOptions& nw);

  [[nodiscard]] static std::string name(std::string_view role, int lane) { return fmt::format("{}{}", role, lane); }
  [[nodiscard]] static Operand stream(std::string_view role, int lane) { return from(name(role, lane)); }
  /// One cell later.
  [[nodiscard]] static Operand delayed(std::string_view role, int lane) { return from(name(role, lane), {0}); }

  Node& add(std::string_view role, int lane, Op op, std::vector<Operand> operands = {});
  /// The lane's letter of the query, and the target's letters.
  void add_letters(int lane);
  /// Makes `node` walk along row `row` of every strip.
  void walk_rows(Node& node, int row) const;
  /// The wait for the lane above to write. The first lane may lead the last by a row, or else by one tile.
  [[nodiscard]] Operand after_write(std::string_view role, int lane) const;

  /// The window hands values from lane to lane; otherwise each lane loads its own.
  [[nodiscard]] bool hands_on() const { return !tiled && count > 1; }
  [[nodiscard]] bool loads_above(int lane) const { return tiled || lane == 0; }
  [[nodiscard]] Operand letter(int lane) const { return stream(hands_on() ? "letter" : "target", lane); }

  NwProgram& program;
  bool tiled;
  int count;
  Index strips;
};

/// Whether it needs a table of scores, or affine gaps.
[[nodiscard]] bool is_affine(const NwOptions& nw);
/// The costs of a gap's first letter and of each further one.
[[nodiscard]] std::pair<int, int> gap_costs(const NwOptions& nw);
[[nodiscard]] char upper_case(char letter);

/// These fill in the letters, the first row and the graph. The affine one appends its table to memory.
void map_linear(Lanes& lanes, std::string_view query, std::string_view target, const NwOptions& nw,
                const Machine::Array& array);
void map_affine(Lanes& lanes, std::string_view query, std::string_view target, const NwOptions& nw);

/// One letter of the CIGAR for each step from the last cell back to the first.
[[nodiscard]] Alignment trace_linear(const NwProgram& program, const MemoryImage& memory);
[[nodiscard]] Alignment trace_affine(const NwProgram& program, const MemoryImage& memory);

}  // namespace biokern::cgra
