#include "cgra/nw/lanes.hpp"

#include <algorithm>

namespace biokern::cgra {

int lanes_of(const NwOptions& nw) {
  return nw.mapping == Mapping::serial ? 1 : nw.mapping == Mapping::wavefront ? nw.tile : nw.window - 1;
}

std::pair<int, int> gap_costs(const NwOptions& nw) {
  return {nw.gap_open.value_or(nw.gap), nw.gap_extend.value_or(nw.gap)};
}

bool is_affine(const NwOptions& nw) { return nw.matrix || gap_costs(nw).first != gap_costs(nw).second; }

char upper_case(char letter) { return letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter; }

Lanes::Lanes(NwProgram& mapped, const NwOptions& nw)
    : program(mapped),
      tiled(nw.mapping == Mapping::wavefront),
      count(lanes_of(nw)),
      strips((std::max<Index>(mapped.query_length, 1) + count - 1) / count) {}

Node& Lanes::add(std::string_view role, int lane, Op op, std::vector<Operand> operands) {
  return program.graph.add(name(role, lane), op, std::move(operands));
}

void Lanes::add_letters(int lane) {
  Node& query = add("query", lane, Op::load);
  query.base = lane;
  query.loops = {{strips, count}};
  query.repeat = program.pitch;
  if (loads_above(lane)) {
    Node& target = add("target", lane, Op::load);
    target.base = program.target;
    target.loops = {{strips, 0}, {program.pitch, 1}};
  }
  if (hands_on()) add("letter", lane, Op::pass, {lane == 0 ? stream("target", 0) : letter(lane - 1)});
}

void Lanes::walk_rows(Node& node, int row) const {
  node.base = program.matrix + row * program.pitch;
  node.loops = {{strips, count * program.pitch}, {program.pitch, 1}};
}

Operand Lanes::after_write(std::string_view role, int lane) const {
  Operand after = stream(role, (lane + count - 1) % count);
  if (lane == 0) after.ahead = tiled ? count : program.pitch;
  if (lane == 0 && tiled) after.every = after.grants = count;
  return after;
}

}  // namespace biokern::cgra
