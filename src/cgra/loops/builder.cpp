#include "cgra/loops/builder.hpp"

#include <algorithm>

#include "cgra/tokens.hpp"

namespace biokern::cgra::loops {
namespace {

/// The most load/store units that any array has.
constexpr std::size_t kMostAccesses = 1024;

Word factor_of(const Value& value, Index level) { return level < std::ssize(value.factors) ? value.factors[level] : 0; }

/// `a + scale * b`. Words wrap around, so a linear value stays exact whatever overflows.
Value combine(Value a, const Value& b, Word scale) {
  const auto sum = [&](Word x, Word y) { return static_cast<Word>(x + Index{scale} * y); };
  a.offset = sum(a.offset, b.offset);
  a.factors.resize(std::max(a.factors.size(), b.factors.size()));
  for (std::size_t k = 0; k < b.factors.size(); ++k) a.factors[k] = sum(a.factors[k], b.factors[k]);
  return a;
}

/// Empty if the operation needs a node.
std::optional<Value> simplify(Op op, const std::vector<Value>& operands) {
  const Value& a = operands[0];
  const Value& b = operands[1];
  if (op == Op::select) return a.is_constant() ? std::optional(operands[a.offset != 0 ? 1 : 2]) : std::nullopt;
  if (a.is_constant() && b.is_constant()) return Value{.offset = evaluate(op, {a.offset, b.offset})};
  if (op == Op::add || op == Op::sub || op == Op::mul) {
    const Word neutral = op == Op::mul ? 1 : 0;
    if (b.is_constant() && b.offset == neutral) return a;
    if (a.is_constant() && a.offset == neutral && op != Op::sub) return b;
  }
  if (!a.is_linear() || !b.is_linear()) return {};
  if (op == Op::add || op == Op::sub) return combine(a, b, op == Op::add ? 1 : -1);
  if (op == Op::mul && a.is_constant()) return combine({}, b, a.offset);
  if ((op == Op::mul || op == Op::shl) && b.is_constant()) return combine({}, a, evaluate(op, {1, b.offset}));
  return {};
}

}  // namespace

bool Value::is_constant() const { return is_linear() && std::ranges::count(factors, 0) == std::ssize(factors); }

Value Builder::step_of(Index level) const {
  Value step{.factors = std::vector<Word>(level + 1)};
  step.factors.back() = 1;
  return step;
}

Value Builder::enter_loop(Index count) {
  auto iterations = static_cast<double>(count);
  for (const Level& level : nest_) iterations *= static_cast<double>(level.count);
  if (iterations > 0x1p40) refuse("the loops run more than 2^40 times");
  nest_.push_back({count, ++loops_});
  return step_of(depth());
}

std::vector<Loop> Builder::loops_of(const Value& linear, Index level) const {
  std::vector<Loop> loops;
  for (Index k = 0; k <= level; ++k) loops.push_back({nest_[k].count, factor_of(linear, k)});
  return loops;
}

Value Builder::add(Node node, Index level) {
  // Some of these will prove to be unused.
  check_size(std::ssize(graph_.nodes) / 4, options_);
  const Index number = std::ssize(graph_.nodes);
  node.name = fmt::format("{}_{}", node.name.empty() ? info(node.op).name : node.name, number);
  node.line = line;
  numbers_[node.name] = number;
  if (uses_memory(node.op)) {
    if (accesses_.size() == kMostAccesses) refuse("no array has more than {} load/store units", kMostAccesses);
    Access& entry = accesses_.emplace_back(Access{.node = number});
    for (const Level& around : nest_) entry.nest.push_back(around.number);
  }
  return {.node = graph_.nodes.emplace_back(std::move(node)).name, .depth = level};
}

Value Builder::share(Node node, Index level, Index version) {
  std::string key = fmt::format("{} {} {} {}", info(node.op).name, nest_[level].number, version, node.base);
  for (const Operand& input : node.operands) key += fmt::format(" {}/{}", input.source, input.constant);
  for (const Loop& loop : node.loops) key += fmt::format(" {}", loop.stride);
  if (!shared_.contains(key)) shared_.emplace(key, add(std::move(node), level));
  return shared_[key];
}

Operand Builder::operand(const Value& value, Index level) {
  if (value.is_constant()) return constant(value.offset);
  if (value.is_linear())
    return from(share({.op = Op::counter, .base = value.offset, .loops = loops_of(value, level)}, level).node);
  if (value.depth == level) return from(value.node);
  // A stream from outside the loop is a variable that the loop leaves as it is.
  const std::string key = fmt::format("held {} {}", value.node, nest_[level].number);
  if (!shared_.contains(key)) {
    const Value held = shared_[key] = carry("held", value, level);
    graph_.nodes[numbers_[held.node]].operands[1].source = held.node;
  }
  return from(shared_[key].node);
}

Value Builder::carry(const std::string& name, const Value& start, Index level) {
  if (level == 1 && start.is_constant()) return add({.name = name, .operands = {from("", {start.offset})}}, level);
  const Operand step = operand(step_of(level), level);
  // The merge spreads the outer stream out, with zeros between its tokens.
  const Operand first =
      start.is_linear()
          ? operand(start, level)
          : from(share({.op = Op::merge, .operands = {step, constant(0), operand(start, level - 1)}}, level).node);
  return add({.name = name, .op = Op::select, .operands = {step, from("", {0}), first}}, level);
}

Value Builder::open_carry(const std::string& name, const Value& start) { return carry(name, start, depth()); }

void Builder::close_carry(const Value& carried, const Value& end) {
  Operand stream = operand(end, depth());
  if (end.is_constant())
    stream = from(share({.op = Op::counter, .base = end.offset, .loops = loops_of(end, depth())}, depth()).node);
  Node& node = graph_.nodes[numbers_[carried.node]];
  node.operands[node.op == Op::pass ? 0 : 1].source = stream.source;
}

Value Builder::last(Value value) {
  const auto final_step = static_cast<Word>(nest_.back().count - 1);
  if (value.is_linear()) {
    value = combine(value, {.offset = factor_of(value, depth())}, final_step);
    value.factors.resize(depth());
  }
  if (value.is_linear() || value.depth < depth()) return value;
  const Value is_last = apply(Op::eq, {step_of(depth()), {.offset = final_step}});
  value = share({.op = Op::steer, .operands = {from(is_last.node), from(value.node)}}, depth());
  --value.depth;
  return value;
}

Value Builder::apply(Op op, const std::vector<Value>& operands) {
  if (auto simple = simplify(op, operands)) return std::move(*simple);
  Node node{.op = op};
  for (const Value& value : operands) node.operands.push_back(operand(value, depth()));
  return share(std::move(node), depth());
}

Node Builder::access(const Array& array, const std::vector<Value>& indices, Op plain, Op indexed) {
  if (indices.size() != array.sizes.size())
    refuse("{} takes {} {} but has {}", array.name, array.sizes.size(), array.sizes.size() == 1 ? "index" : "indices",
           indices.size());
  // The unit's own loops walk through the linear indices, and PEs add up the others.
  Value walked;
  Value computed;
  Index stride = array.words;
  Index size = 1;
  for (std::size_t k = 0; k < indices.size(); ++k) {
    const Value& index = indices[k];
    stride /= array.sizes[k];
    if (!index.is_linear()) {
      computed = apply(Op::add, {computed, apply(Op::mul, {index, {.offset = static_cast<Word>(stride)}})});
      size += (array.sizes[k] - 1) * stride;
      continue;
    }
    Range reach{index.offset, Index{index.offset} + 1};
    // Checked after each loop, so that nothing overflows.
    for (const auto [count, factor] : loops_of(index, depth())) {
      (factor < 0 ? reach.begin : reach.end) += (count - 1) * factor;
      if (reach.begin < 0 || reach.end > array.sizes[k])
        refuse("an index of {} reaches {} but may be only 0 to {}", array.name,
               reach.begin < 0 ? reach.begin : reach.end - 1, array.sizes[k] - 1);
    }
    walked = combine(walked, index, static_cast<Word>(stride));
  }
  Node node{.name = array.name, .op = plain, .base = array.base + walked.offset, .loops = loops_of(walked, depth())};
  if (computed.is_linear()) return node;
  node.op = indexed;
  node.size = size;
  node.operands = {operand(computed, depth())};
  return node;
}

Value Builder::read(const Array& array, const std::vector<Value>& indices) {
  return share(access(array, indices, Op::load, Op::gather), depth(), array.writes);
}

void Builder::write(Array& array, const std::vector<Value>& indices, const Value& value) {
  Node node = access(array, indices, Op::store, Op::scatter);
  node.operands.push_back(operand(value, depth()));
  add(std::move(node), depth());
  ++array.writes;
}

/// The consumers of a `pass` can hold its initial token themselves, which shortens a recurrence by a hop.
void Builder::fold_delays() {
  for (Node& node : graph_.nodes) {
    for (Operand& input : node.operands) {
      if (input.source.empty() || !input.initial.empty()) continue;
      const Node& source = graph_.nodes[numbers_[input.source]];
      if (source.op == Op::pass) input = source.operands[0];
    }
  }
}

void Builder::drop_unused() {
  std::vector<bool> is_used(graph_.nodes.size());
  std::vector<Index> open;
  for (const Access& entry : accesses_) {
    if (writes(graph_.nodes[entry.node].op)) open.push_back(entry.node);
  }
  while (!open.empty()) {
    const Index node = open.back();
    open.pop_back();
    if (is_used[node]) continue;
    is_used[node] = true;
    for (const Operand& input : graph_.nodes[node].operands) {
      if (!input.source.empty()) open.push_back(numbers_[input.source]);
    }
  }
  std::erase_if(accesses_, [&](const Access& entry) { return !is_used[entry.node]; });
  for (Access& entry : accesses_) entry.node = std::count(is_used.begin(), is_used.begin() + entry.node, true);
  std::erase_if(graph_.nodes, [&](const Node& node) { return !is_used[numbers_[node.name]]; });
}

Graph Builder::finish() {
  fold_delays();
  drop_unused();
  if (graph_.nodes.empty()) refuse("the program writes to no array, so it has no result");
  check_size(std::ssize(graph_.nodes), options_);
  order_accesses(graph_, accesses_);
  for (Node& node : graph_.nodes) {
    if (node.loops.size() > 1) node.loops.erase(node.loops.begin());
  }
  return std::move(graph_);
}

}  // namespace biokern::cgra::loops
