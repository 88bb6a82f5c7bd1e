#include "cgra/units.hpp"

#include <bit>

namespace biokern::cgra {
namespace {

std::unique_ptr<Port> make_port(const Node& node, const Machine& machine) {
  auto port = std::make_unique<Port>();
  port->ring.resize(std::bit_ceil(static_cast<std::size_t>(machine.array.outstanding)));
  port->mask = std::ssize(port->ring) - 1;
  port->count = is_counted(node) ? steps_of(node) : kNever;
  port->period = reads(node.op) ? node.repeat : node.batch;
  return port;
}

Unit::Kind kind_of(const Unit& unit) {
  if (unit.port) return Unit::Kind::port;
  if (unit.op == Op::steer) return Unit::Kind::steer;
  if (unit.op == Op::merge) return Unit::Kind::merge;
  if (unit.op == Op::counter) return Unit::Kind::counter;
  return static_cast<Unit::Kind>(unit.stream_count - 1);
}

/// Whether the first operand is not 0; empty while that is on its way.
std::optional<bool> condition(const Unit& unit, Index cycle) {
  const Queue* queue = unit.inputs[0];
  if (queue->operand != 0) return unit.operands[0] != 0;
  if (!queue->has_token(cycle)) return {};
  return queue->front->value != 0;
}

}  // namespace

Index Queue::size() const {
  if (is_empty()) return 0;
  Index count = 1;
  for (const Slot* slot = front->next; slot != back; slot = slot->next) ++count;
  return count;
}

Index Choices::trues_before(Index firings) const {
  const Block& block = blocks_[firings / 64];
  return block.trues_before + std::popcount(block.bits & ((std::uint64_t{1} << (firings % 64)) - 1));
}

Index Choices::find(bool choice, Index ordinal) const {
  if (ordinal >= (choice ? trues_ : size_ - trues_)) return kNever;
  const auto before = [&](const Block& block) {
    return choice ? block.trues_before : 64 * (&block - blocks_.data()) - block.trues_before;
  };
  const Block& block = *std::prev(std::ranges::upper_bound(blocks_, ordinal, {}, before));
  std::uint64_t bits = choice ? block.bits : ~block.bits;
  for (Index skipped = before(block); skipped < ordinal; ++skipped) bits &= bits - 1;
  return 64 * (&block - blocks_.data()) + std::countr_zero(bits);
}

Network::Network(const Graph& graph, const Machine& machine) {
  std::vector<Edge> edges = edges_of(graph);
  units.reserve(graph.nodes.size());
  for (const Node& node : graph.nodes) {
    Unit& unit = units.emplace_back(node, std::ssize(units));
    for (std::size_t k = 0; k < info(node.op).operands; ++k) unit.operands.at(k) = node.operands[k].constant;
    if (uses_memory(node.op)) unit.port = make_port(node, machine);
  }
  const Index depth = machine.array.queue_depth;
  slots.resize(edges.size() * depth);
  queues.reserve(edges.size());
  std::ranges::stable_sort(edges, {}, &Edge::source);
  for (const Edge& edge : edges) {
    Unit& source = units[edge.source];
    Unit& target = units[edge.target];
    Queue::Slot* ring = &slots[queues.size() * depth];
    for (Index i = 0; i < depth; ++i) ring[i].next = ring + (i + 1) % depth;
    Queue& queue = queues.emplace_back(Queue{ring, ring, &source, &target});
    queue.operand = static_cast<std::int32_t>(edge.operand);
    source.outputs = {&queue - source.outputs.size(), &queue + 1};
    const Operand& operand = target.node->operands[edge.operand];
    for (const Word token : operand.initial) queue.push(token, 0);
    if (is_after(target.op, edge.operand)) {
      target.port->gates.push_back({&queue, operand.ahead, 0, operand.every, operand.grants});
      continue;
    }
    // In the order of the operands.
    std::size_t place = target.stream_count++;
    for (; place > 0 && target.inputs.at(place - 1)->operand > queue.operand; --place)
      target.inputs.at(place) = target.inputs.at(place - 1);
    target.inputs.at(place) = &queue;
  }
  for (Unit& unit : units) {
    unit.kind = kind_of(unit);
    if (unit.kind < Unit::Kind::merge) unit.missing = std::ranges::count_if(unit.streams(), &Queue::is_empty);
  }
}

std::array<Queue*, 3> needed(const Unit& unit, Index cycle) {
  std::array<Queue*, 3> inputs = unit.inputs;
  if (unit.op != Op::merge) return inputs;
  const std::optional<bool> choice = condition(unit, cycle);
  for (Queue*& queue : inputs) {
    if (queue && choice && queue->operand == (*choice ? 2 : 1)) queue = nullptr;
  }
  return inputs;
}

State state_of(const Unit& unit, Index cycle) {
  if (unit.op == Op::counter && unit.sequence.ended()) return State::idle;
  bool any = false;
  bool all = true;
  for (const Queue* queue : needed(unit, cycle)) {
    if (!queue) continue;
    any |= queue->has_token(cycle);
    all &= queue->has_token(cycle);
  }
  if (!all) return any ? State::starved : State::idle;
  const bool drops = unit.op == Op::steer && !*condition(unit, cycle);
  return !drops && full_output(unit, cycle) ? State::blocked : State::firing;
}

}  // namespace biokern::cgra
