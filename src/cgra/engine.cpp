// Steps every unit of the array through every cycle.
#include <deque>

#include "cgra/cache.hpp"
#include "cgra/statistics.hpp"
#include "cgra/tokens.hpp"
#include "core/random.hpp"

namespace biokern::cgra {
namespace {

struct Request {
  Index address;
  Word value;
  Index done;
  Index delay;
  bool performed = false;
};

struct Unit {
  Unit(const Node& source, Index index)
      : op(source.op), number(index), node(&source), sequence(source), credit(source.ahead) {
    for (std::size_t k = 0; k < source.operands.size(); ++k) constants.at(k) = source.operands[k].constant;
  }

  Op op;
  /// Null for a constant.
  std::array<Queue*, 4> inputs{};
  std::array<Word, 4> constants{};
  std::vector<Queue*> outputs;
  std::optional<State> state;
  Index number;
  const Node* node;
  Sequence sequence;
  /// They end in order. A deque keeps each in place for the cache.
  std::deque<Request> requests;
  Index credit;
  /// Copies of a loaded word that were sent, or writes since a store's last token.
  Index tally = 0;
};

class Engine {
 public:
  Engine(Result& result, const Machine& machine, const Options& options, const Observer& observer)
      : result_(result),
        machine_(machine),
        options_(options),
        observer_(observer),
        cache_(machine, result.traffic),
        random_(options.seed, 1) {
    units_.reserve(result.graph.nodes.size());
    for (const Node& node : result.graph.nodes) {
      Unit& unit = units_.emplace_back(node, std::ssize(units_));
      (uses_memory(node.op) ? ports_ : elements_).push_back(&unit);
      if (node.op == Op::store) ++open_stores_;
    }
    for (const Edge& edge : edges_of(result.graph)) {
      Queue& queue = queues_.emplace_back(edge.source, edge.target, machine.array.queue_depth);
      for (const Word token : units_[edge.target].node->operands[edge.operand].initial) queue.push(token, 0);
      units_[edge.source].outputs.push_back(&queue);
      units_[edge.target].inputs.at(edge.operand) = &queue;
    }
    result.activity.resize(units_.size());
  }

  void run(Context& context) {
    for (; open_stores_ > 0; ++now_) {
      if (now_ == options_.max_cycles) refuse("the graph still runs after {} cycles; raise --max-cycles", now_);
      if (now_ % 4096 == 0) context.check_cancelled();
      if (now_ > last_event_ + machine_.array.link_cycles + 1 && !awaits_memory()) refuse_deadlock();
      for (Unit* unit : elements_) record(*unit, compute(*unit));
      // Priority at the cache's banks rotates.
      std::ranges::rotate(ports_, ports_.begin() + 1);
      for (Unit* unit : ports_) {
        retire(*unit);
        record(*unit, issue(*unit));
      }
      cache_.tick(now_);
    }
    result_.cycles = now_;
  }

 private:
  void record(Unit& unit, State state) {
    ++result_.activity[unit.number][static_cast<std::size_t>(state)];
    if (state == State::firing) last_event_ = now_;
    if (observer_.on_change && unit.state != state) observer_.on_change(now_, unit.number, state);
    unit.state = state;
  }

  [[nodiscard]] const Queue* full_output(const Unit& unit) const {
    for (const Queue* queue : unit.outputs) {
      if (!queue->has_room(now_)) return queue;
    }
    return nullptr;
  }

  /// False if some queue has no room.
  bool send(const Unit& unit, Word value) {
    if (full_output(unit)) return false;
    for (Queue* queue : unit.outputs) queue->push(value, now_ + 1 + machine_.array.link_cycles);
    last_event_ = now_;
    return true;
  }

  /// The queues that the next firing takes a token from: a merge leaves one of its two alone.
  [[nodiscard]] std::array<Queue*, 4> needed(const Unit& unit) const {
    std::array<Queue*, 4> inputs = unit.inputs;
    if (unit.op == Op::merge && (!inputs[0] || inputs[0]->has_token(now_)))
      inputs[(inputs[0] ? inputs[0]->front() : unit.constants[0]) != 0 ? 2 : 1] = nullptr;
    return inputs;
  }

  State compute(Unit& unit) {
    if (unit.op == Op::counter) {
      if (unit.sequence.ended()) return State::idle;
      if (!send(unit, static_cast<Word>(unit.sequence.value()))) return State::blocked;
      unit.sequence.advance();
      return State::firing;
    }
    const std::array<Queue*, 4> inputs = needed(unit);
    bool any = false;
    bool all = true;
    for (const Queue* queue : inputs) {
      if (!queue) continue;
      const bool present = queue->has_token(now_);
      any |= present;
      all &= present;
    }
    if (!all) return any ? State::starved : State::idle;
    std::array<Word, 4> operands = unit.constants;
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      if (inputs[k]) operands[k] = inputs[k]->front();
    }
    const bool drops = unit.op == Op::steer && operands[0] == 0;
    if (!drops && !send(unit, evaluate(unit.op, operands))) return State::blocked;
    for (Queue* queue : inputs) {
      if (queue) queue->pop(now_);
    }
    return State::firing;
  }

  /// Memory is read or written only when an access ends, so a missing ordering token shows as a wrong result.
  void retire(Unit& unit) {
    if (unit.requests.empty()) return;
    Request& request = unit.requests.front();
    if (request.done > now_ - request.delay) return;
    if (!request.performed) {
      if (unit.op == Op::load)
        request.value = result_.memory[request.address];
      else
        result_.memory[request.address] = request.value;
      request.performed = true;
      last_event_ = now_;
    }
    if (unit.op == Op::load) {
      if (!send(unit, request.value) || ++unit.tally < unit.node->repeat) return;
      unit.tally = 0;
    } else {
      if (unit.tally + 1 == unit.node->batch && !send(unit, 1)) return;
      unit.tally = (unit.tally + 1) % unit.node->batch;
      if (unit.sequence.ended() && unit.requests.size() == 1) --open_stores_;
    }
    unit.requests.pop_front();
  }

  State issue(Unit& unit) {
    Queue* input = unit.inputs[0];
    const bool is_store = unit.op == Op::store;
    if (!is_store && input && input->has_token(now_)) {
      input->pop(now_);
      unit.credit += unit.node->batch;
      last_event_ = now_;
    }
    if (unit.sequence.ended()) return unit.requests.empty() ? State::idle : State::blocked;
    if (input && (is_store ? !input->has_token(now_) : unit.credit == 0)) return State::starved;
    if (std::ssize(unit.requests) == machine_.array.outstanding) return State::blocked;
    const Index address = unit.sequence.value();
    if (address < 0 || address >= std::ssize(result_.memory))
      refuse_node(*unit.node, "reaches address {} but memory has {} words", address, result_.memory.size());
    Request& request = unit.requests.emplace_back(Request{address, input ? input->front() : unit.constants[0], 0, 0});
    if (!cache_.access(now_, address, is_store, request.done)) {
      unit.requests.pop_back();
      return State::blocked;
    }
    if (options_.jitter > 0) request.delay = random_.below(options_.jitter + 1);
    if (observer_.on_access) observer_.on_access(now_, unit.number, address, request.done != Cache::kUnknown);
    if (input && is_store) input->pop(now_);
    if (input && !is_store) --unit.credit;
    ++(is_store ? result_.traffic.stores : result_.traffic.loads);
    unit.sequence.advance();
    return State::firing;
  }

  /// Whether some unit's oldest request has yet to end.
  [[nodiscard]] bool awaits_memory() const {
    return std::ranges::any_of(
        ports_, [](const Unit* unit) { return !unit->requests.empty() && !unit->requests.front().performed; });
  }

  /// Follows the waits from an unfinished store until they repeat, or reach a node with nothing more to give.
  [[noreturn]] void refuse_deadlock() const {
    const Unit* unit = &*std::ranges::find_if(
        units_, [](const Unit& u) { return u.op == Op::store && !(u.sequence.ended() && u.requests.empty()); });
    std::string chain;
    for (std::vector<bool> seen(units_.size()); !seen[unit->number];) {
      seen[unit->number] = true;
      const auto inputs = needed(*unit);
      const auto empty = std::ranges::find_if(inputs, [&](const Queue* q) { return q && !q->has_token(now_); });
      const Queue* full = full_output(*unit);
      const bool finished = has_loops(unit->op) && unit->sequence.ended() && unit->requests.empty();
      const bool wants_room = full && (unit->state == State::blocked || !unit->requests.empty());
      if (finished || (!wants_room && empty == inputs.end())) {
        chain += fmt::format("\n  {} has finished", unit->node->name);
        break;
      }
      const Unit* next = &units_[wants_room ? full->target : (*empty)->source];
      chain += fmt::format("\n  {} waits for {} {}", unit->node->name, wants_room ? "room at" : "a token from",
                           next->node->name);
      unit = next;
    }
    refuse("deadlock after cycle {}:{}", last_event_, chain);
  }

  Result& result_;
  const Machine& machine_;
  const Options& options_;
  const Observer& observer_;
  Cache cache_;
  Random random_;
  std::vector<Unit> units_;
  std::vector<Unit*> elements_;
  std::vector<Unit*> ports_;
  std::deque<Queue> queues_;
  Index open_stores_ = 0;
  Index now_ = 0;
  Index last_event_ = 0;
};

}  // namespace

Result simulate(Context& context, Graph graph, MemoryImage memory, const Machine& machine, const Options& options,
                const Observer& observer) {
  Options checked = options;
  validate(describe(checked));
  Result result{.graph = place(context, std::move(graph), machine, options), .memory = std::move(memory)};
  Engine(result, machine, options, observer).run(context);
  summarise(result, machine);
  return result;
}

}  // namespace biokern::cgra
