// Steps through the cycles, and visits in each only the units that can act.
//
// Most processing elements are visited when their last operand arrives, and their cycles in each state follow from the
// times of arrival. Merges and load/store units are visited at every event, and keep their state in between.
#include "cgra/engine.hpp"

#include <bit>

#include "cgra/cache.hpp"
#include "cgra/diagnosis.hpp"
#include "cgra/races.hpp"
#include "core/random.hpp"

namespace biokern::cgra {
namespace {

using Kind = Unit::Kind;

class Engine {
 public:
  Engine(Context& context, const Graph& graph, MemoryImage& memory, const Machine& machine, const Options& options)
      : context_(context),
        memory_(memory),
        options_(options),
        network_(graph, machine),
        cache_(machine, traffic_),
        random_(options.seed, 1),
        hop_cycles_(1 + machine.array.link_cycles),
        outstanding_(machine.array.outstanding),
        horizon_(static_cast<Index>(
            std::bit_ceil<std::uint64_t>(std::max<Index>(hop_cycles_, machine.cache.hit_cycles) + 1))) {
    for (Unit& unit : network_.units) {
      (unit.port ? ports_ : elements_).push_back(&unit);
      if (writes(unit.op)) ++(is_counted(*unit.node) ? open_stores_ : endless_stores_);
    }
    element_words_ = std::max<Index>((std::ssize(elements_) + 63) / 64, 1);
    words_ = element_words_ + (std::ssize(ports_) + 63) / 64;
    calendar_.resize(horizon_ * words_);
    for (const auto& [units, first_word] : {std::pair{&elements_, Index{0}}, {&ports_, element_words_}}) {
      for (Index i = 0; i < std::ssize(*units); ++i) {
        Unit& unit = *(*units)[i];
        unit.word = static_cast<std::uint32_t>(first_word + i / 64);
        unit.bit = std::uint64_t{1} << (i % 64);
        if (unit.missing == 0) wake(unit, 0);
      }
    }
  }

  void execute(Result& result, const Observer& observer) {
    races_.emplace(network_, std::ssize(memory_));
    if (!races_->is_needed()) races_.reset();
    if (observer.on_change || observer.on_access) observer_ = &observer;
    is_slow_ = observer_ || options_.jitter > 0;
    if (!run(options_.max_cycles)) refuse("the graph still runs after {} cycles; raise --max-cycles", now_);
    if (open_stores_ > 0) refuse("deadlock after cycle {}:{}", last_event(), describe_deadlock(network_, now_));
    result.cycles = now_;
    cache_.catch_up(now_ - 1);
    result.traffic = traffic_;
    for (Unit& unit : network_.units) result.activity.push_back(final_activity(unit, result.cycles));
    observer_ = nullptr;
    drain();
  }

  double try_out(Index most_cycles, bool restore) {
    keeps_undo_ = restore;
    double cycles = std::numeric_limits<double>::infinity();
    try {
      if (!run(most_cycles))
        cycles = std::max(static_cast<double>(most_cycles + 1), projected_cycles());
      else if (open_stores_ == 0 && (endless_stores_ == 0 || progress() == 1))
        cycles = static_cast<double>(now_);
    } catch (const InvalidInput&) {  // NOLINT(bugprone-empty-catch): the real run reports it
    }
    for (; !undo_.empty(); undo_.pop_back()) memory_[undo_.back().first] = undo_.back().second;
    return cycles;
  }

 private:
  /// Cycles between looks at whether the array has come to rest.
  static constexpr Index kStretch = 1024;

  [[nodiscard]] bool is_at_rest() const {
    return !cache_.awaits_lines() && std::ranges::all_of(calendar_, [](std::uint64_t bits) { return bits == 0; });
  }

  /// Of a graph at rest.
  [[nodiscard]] Index last_event() const {
    return std::max<Index>(std::ranges::max(network_.units | std::views::transform(&Unit::since)) - 1, 0);
  }

  /// The mean share of their loops that the counters and load/store units have done.
  [[nodiscard]] double progress() const {
    double sum = 0;
    double count = 0;
    for (const Unit& unit : network_.units) {
      if (!is_counted(*unit.node)) continue;
      sum += static_cast<double>(unit.fired) / static_cast<double>(steps_of(*unit.node));
      ++count;
    }
    return sum > 0 ? sum / count : 1;
  }

  /// By the stores that are under way if there are any, since loads run ahead as far as the queues let them.
  [[nodiscard]] double projected_cycles() const {
    double cycles = 0;
    for (const Unit* unit : ports_) {
      const Port& port = *unit->port;
      if (!writes(unit->op) || port.count == kNever || unit->fired == 0 || unit->fired == port.count) continue;
      cycles = std::max(cycles, static_cast<double>(port.last_issue) * static_cast<double>(port.count) /
                                    static_cast<double>(unit->fired));
    }
    return cycles > 0 ? cycles : static_cast<double>(now_) / progress();
  }

  /// Until the stores have finished or nothing moves. False if that takes more than `most_cycles`.
  bool run(Index most_cycles) {
    while (open_stores_ + endless_stores_ > 0 && !is_at_rest()) {
      if (now_ == most_cycles) return false;
      if (now_ % kStretch == 0) context_.check_cancelled();
      if (observer_) observe();
      // With a scatter that has no count, the run ends in the very cycle in which the array comes to rest.
      step_until(std::min(most_cycles, now_ + (observer_ || endless_stores_ > 0 ? 1 : kStretch)));
    }
    return true;
  }

  /// Lets the array run on after the last store, to see whether all its work was used.
  void drain() {
    const std::vector<Index> leads = leads_of(network_);
    endless_stores_ = 1;
    // Units that no load or counter feeds may never rest. The others are done after two stretches without a firing,
    // and what goes on for longer than the run itself is left over in any case.
    const Index end = 2 * now_ + 64 * (kStretch + options_.jitter);
    for (Index before = -1, stretches = 0; stretches < 2 && now_ < end && !is_at_rest();) {
      context_.check_cancelled();
      step_until(now_ + kStretch);
      Index fired = 0;
      bool awaits_memory = false;
      for (const Unit& unit : network_.units) {
        if (leads[unit.number] == kNever) continue;
        fired += unit.fired + (unit.port ? unit.port->tally : 0);
        awaits_memory |= unit.port && unit.port->retired < unit.fired && !full_output(unit, now_);
      }
      stretches = std::exchange(before, fired) == fired && !awaits_memory ? stretches + 1 : 0;
    }
    if (const auto fault = describe_leftovers(network_, leads)) report_hazard(context_, options_, "left_over", *fault);
  }

  void step_until(Index end) {
    if (words_ == 2)
      step_until<true>(end);
    else
      step_until<false>(end);
  }

  /// A small graph has at most 64 elements and 64 ports.
  template <bool IsSmall>
  void step_until(Index end) {
    const Index port_count = std::ssize(ports_);
    // Priority at the cache's banks rotates.
    Index leader = (now_ + 1) % port_count;
    std::uint64_t* const calendar = calendar_.data();
    const Index words = IsSmall ? 2 : words_;
    const Index mask = horizon_ - 1;
    for (Index now = now_; now < end; now_ = ++now) {
      std::uint64_t* due = calendar + (now & mask) * words;
      next_ = calendar + ((now + 1) & mask) * words;
      arriving_ = calendar + ((now + hop_cycles_) & mask) * words;
      for (Index word = 0; word < (IsSmall ? 1 : element_words_); ++word) {
        for (std::uint64_t bits = std::exchange(due[word], 0); bits != 0; bits &= bits - 1)
          visit_element(*elements_[64 * word + std::countr_zero(bits)], now);
      }
      if (!IsSmall || due[1] != 0) {
        if constexpr (IsSmall)
          visit_few_ports(std::exchange(due[1], 0), leader, now);
        else
          visit_many_ports(due, leader);
        if (open_stores_ + endless_stores_ == 0) end = now;
      }
      if (cache_.tick(now)) await_requests();
      leader = leader + 1 == port_count ? 0 : leader + 1;
    }
  }

  [[gnu::noinline]] void await_requests() {
    for (Unit* unit : ports_) await_request(*unit, unit->op, now_);
  }

  [[gnu::always_inline]] void visit_few_ports(std::uint64_t due, Index leader, Index now) {
    for (std::uint64_t bits = std::rotr(due, static_cast<int>(leader)); bits != 0; bits &= bits - 1)
      visit_port(*ports_[(std::countr_zero(bits) + leader) & 63], now);
  }

  [[gnu::noinline]] void visit_many_ports(std::uint64_t* due, Index leader) {
    for (Index i = 0, port = leader; i < std::ssize(ports_);
         ++i, port = port + 1 == std::ssize(ports_) ? 0 : port + 1) {
      std::uint64_t& word = due[element_words_ + port / 64];
      if ((word >> (port % 64) & 1) == 0) continue;
      word &= ~ports_[port]->bit;
      visit_port(*ports_[port], now_);
    }
  }

  // Tokens

  /// `cycle` lies less than `horizon_` ahead.
  [[nodiscard]] std::uint64_t* row(Index cycle) { return &calendar_[(cycle & (horizon_ - 1)) * words_]; }
  void wake(const Unit& unit, Index cycle) { row(cycle)[unit.word] |= unit.bit; }
  void wake_next(const Unit& unit) { next_[unit.word] |= unit.bit; }

  /// If some output is still full in the next cycle, leaves it to the one that is usually last to wake the unit.
  [[gnu::always_inline]] static bool awaits_room(const Unit& unit) {
    Queue* slowest = nullptr;
    for (Queue& queue : unit.outputs) {
      if (queue.is_full() && (!slowest || queue.last_wake > slowest->last_wake)) slowest = &queue;
    }
    if (slowest) slowest->is_awaited = true;
    return slowest != nullptr;
  }

  /// False if some output has no room; the unit is then woken when it has.
  [[gnu::always_inline]] bool claim_room(const Unit& unit, Index now) {
    if (!full_output(unit, now)) return true;
    if (!awaits_room(unit)) wake_next(unit);
    return false;
  }

  [[gnu::always_inline]] void send(const Unit& unit, Word value, Index now) {
    const Index arrival = now + hop_cycles_;
    for (Queue& queue : unit.outputs) {
      const bool was_empty = queue.back == queue.front;
      queue.push(value, arrival);
      if (Unit& target = *queue.target; was_empty && --target.missing <= 0) arriving_[target.word] |= target.bit;
    }
  }

  [[gnu::always_inline]] Word take(Queue& queue, Index now) {
    Queue::Slot& slot = *queue.front;
    queue.front = slot.next;
    slot.arrival = kNever;
    slot.free_from = now + 1;
    if (queue.is_awaited) {
      queue.is_awaited = false;
      queue.last_wake = now;
      wake_next(*queue.source);
    }
    return slot.value;
  }

  /// For a merge or port, which must see the next token arrive.
  [[gnu::always_inline]] Word take_and_watch(Queue& queue, Index now) {
    const Word value = take(queue, now);
    if (!queue.is_empty()) wake(*queue.target, std::max(queue.front->arrival, now + 1));
    return value;
  }

  // Processing elements

  [[gnu::always_inline]] void visit_element(Unit& unit, Index now) {
    if (unit.kind > Kind::three) return visit_special(unit, now);
    if (!claim_room(unit, now)) return;
    if (unit.kind == Kind::two)
      take_operands(unit, 2, now);
    else if (unit.kind == Kind::one)
      take_operands(unit, 1, now);
    else
      take_operands(unit, 3, now);
    send(unit, evaluate(unit.op, unit.operands), now);
  }

  /// Books the cycles from the last firing up to `end`: idle until the first operand, and starved until the last.
  [[gnu::always_inline]] static void book_wait(Unit& unit, int count, Index end) {
    Index first = unit.inputs[0]->front->arrival;
    Index last = first;
    for (int k = 1; k < count; ++k) {
      first = std::min(first, unit.inputs[k]->front->arrival);
      last = std::max(last, unit.inputs[k]->front->arrival);
    }
    first = std::max(std::min(first, end), unit.since);
    unit.cycles_in(State::idle) += first - unit.since;
    if (count > 1) unit.cycles_in(State::starved) += std::max(std::min(last, end), first) - first;
  }

  /// Also plans the next firing.
  [[gnu::always_inline]] void take_operands(Unit& unit, int count, Index now) {
    book_wait(unit, count, kNever);
    ++unit.fired;
    unit.since = now + 1;
    Index ready = now + 1;
    Index missing = 0;
    for (int k = 0; k < count; ++k) {
      Queue& queue = *unit.inputs[k];
      unit.operands[queue.operand] = take(queue, now);
      const Index next = queue.front->arrival;
      missing += next == kNever ? 1 : 0;
      ready = std::max(ready, next);
    }
    unit.missing = missing;
    if (missing == 0) wake(unit, ready);
  }

  [[gnu::noinline]] void visit_special(Unit& unit, Index now) {
    if (unit.kind == Kind::counter) {
      if (unit.sequence.ended() || !claim_room(unit, now)) return;
      send(unit, static_cast<Word>(unit.sequence.value()), now);
      unit.sequence.advance();
      ++unit.fired;
      unit.since = now + 1;
      if (!unit.sequence.ended()) wake_next(unit);
      return;
    }
    const State state = state_of(unit, now);
    if (unit.kind == Kind::merge) enter(unit, state, now);
    if (state == State::blocked) claim_room(unit, now);
    if (state != State::firing) return;
    if (unit.kind == Kind::steer) {
      take_operands(unit, unit.stream_count, now);
    } else {
      for (Queue* queue : needed(unit, now)) {
        if (queue) unit.operands[queue->operand] = take_and_watch(*queue, now);
      }
      ++unit.fired;
      wake_next(unit);
    }
    if (races_) unit.choices.add(unit.operands[0] != 0);
    if (unit.kind == Kind::merge || unit.operands[0] != 0) send(unit, evaluate(unit.op, unit.operands), now);
  }

  // Load/store units

  /// Loads and stores get code of their own, in which `op` is constant.
  [[gnu::always_inline]] void visit_port(Unit& unit, Index now) {
    if (unit.op == Op::load)
      visit_load(unit, now);
    else if (unit.op == Op::store)
      visit_store(unit, now);
    else
      visit_indexed(unit, now);
  }
  [[gnu::noinline]] void visit_load(Unit& unit, Index now) { serve(unit, Op::load, now); }
  [[gnu::noinline]] void visit_store(Unit& unit, Index now) { serve(unit, Op::store, now); }
  [[gnu::noinline]] void visit_indexed(Unit& unit, Index now) { serve(unit, unit.op, now); }

  [[nodiscard, gnu::always_inline]] static std::span<Queue* const> streams(const Unit& unit, Op op) {
    return unit.streams().first(op == Op::load ? 0 : op == Op::store ? unit.stream_count & 1 : unit.stream_count);
  }

  [[gnu::always_inline]] void serve(Unit& unit, Op op, Index now) {
    Port& port = *unit.port;
    if (port.retired < unit.fired) retire(unit, op, port, now);
    for (Port::Gate& gate : port.gates) {
      if (!gate.queue->has_token(now)) continue;
      take_and_watch(*gate.queue, now);
      if (++gate.tokens < gate.every) continue;
      gate.tokens = 0;
      gate.allowed = std::min(gate.allowed + gate.grants, kNever / 2);
    }
    State state = readiness(unit, op, port, now);
    if (state == State::firing && !issue(unit, op, port, now)) {
      state = State::blocked;
      wake_next(unit);
    }
    if (observer_) {
      tell(unit, state);
      if (state == State::firing) wake_next(unit);
    }
    if (state != unit.state) enter(unit, state, now);
    if (state == State::firing && !observer_) {
      // The next cycle needs a visit only if it may fire too.
      const State next = readiness(unit, op, port, now + 1);
      if (next == State::firing)
        wake_next(unit);
      else
        enter(unit, next, now + 1);
    }
    await_request(unit, op, now);
  }

  /// `firing` if only the cache could still turn an access away.
  [[nodiscard, gnu::always_inline]] State readiness(const Unit& unit, Op op, const Port& port, Index cycle) const {
    if (unit.fired == port.count) return port.retired == unit.fired ? State::idle : State::blocked;
    for (const Queue* queue : streams(unit, op)) {
      if (!queue->has_token(cycle)) return State::starved;
    }
    for (const Port::Gate& gate : port.gates) {
      if (gate.allowed <= unit.fired) return State::starved;
    }
    return unit.fired - port.retired == outstanding_ ? State::blocked : State::firing;
  }

  [[gnu::always_inline]] bool issue(Unit& unit, Op op, Port& port, Index now) {
    for (const Queue* queue : streams(unit, op)) unit.operands[queue->operand] = queue->front->value;
    Index address = unit.sequence.value();
    if (is_indexed(op)) {
      const Word index = unit.operands[0];
      if (const Index size = unit.node->size; size > 0 && (index < 0 || index >= size)) refuse_index(unit, index);
      address += index;
    }
    if (static_cast<std::size_t>(address) >= memory_.size()) refuse_address(unit, address);
    Port::Request& request = port.request(unit.fired);
    if (!cache_.access(now, address, writes(op), request.done, port.way)) return false;
    request.address = address;
    if (writes(op)) {
      port.last_issue = now;
      request.value = unit.operands[op == Op::scatter ? 1 : 0];
    }
    if (is_slow_) delay_and_tell(unit, request);
    for (Queue* queue : streams(unit, op)) take_and_watch(*queue, now);
    ++(writes(op) ? traffic_.stores : traffic_.loads);
    ++unit.fired;
    unit.sequence.advance();
    return true;
  }

  [[noreturn, gnu::noinline]] static void refuse_index(const Unit& unit, Word index) {
    refuse_node(*unit.node, "gets the index {} but may have only 0 to {}", index, unit.node->size - 1);
  }

  [[noreturn, gnu::noinline]] void refuse_address(const Unit& unit, Index address) const {
    refuse_node(*unit.node, "reaches address {} but memory has {} words", address, memory_.size());
  }

  [[gnu::noinline]] void delay_and_tell(const Unit& unit, Port::Request& request) {
    if (options_.jitter > 0) request.delay = random_.below(options_.jitter + 1);
    if (observer_ && observer_->on_access)
      observer_->on_access(now_, unit.number, request.address, request.done != Cache::kUnknown);
  }

  /// Memory is read or written only when an access ends.
  [[gnu::always_inline]] void retire(Unit& unit, Op op, Port& port, Index now) {
    Port::Request& request = port.request(port.retired);
    if (port.performed == port.retired) {
      if (request.done > now - request.delay) return;
      if (port.is_watched && races_) watch(unit, port.performed, request.address);
      Word& word = memory_[request.address];
      if (reads(op)) {
        request.value = word;
      } else {
        if (keeps_undo_) undo_.emplace_back(request.address, word);
        word = request.value;
      }
      ++port.performed;
    }
    const bool completes = port.tally + 1 == port.period;
    if (reads(op) || completes) {
      if (full_output(unit, now)) return;
      send(unit, reads(op) ? request.value : 1, now);
    }
    port.tally = completes ? 0 : port.tally + 1;
    if (reads(op) && !completes) return;
    ++port.retired;
    if (writes(op) && port.retired == port.count) --open_stores_;
  }

  /// Wakes a port when its oldest request can go on. For a line on its way, the cache's tick calls this again.
  [[gnu::always_inline]] void await_request(Unit& unit, Op op, Index now) {
    Port& port = *unit.port;
    if (port.retired == unit.fired) return;
    // A load without room can read its word later: unless there is a race, no write comes before it has sent that.
    const bool is_performed = port.performed > port.retired;
    if ((is_performed || (reads(op) && !(port.is_watched && options_.allow_hazards))) && awaits_room(unit)) return;
    if (is_performed) return wake_next(unit);
    const Port::Request& request = port.request(port.retired);
    if (request.done != Cache::kUnknown)
      wake(unit, std::clamp(request.done + request.delay, now + 1, now + horizon_ - 1));
  }

  void watch(const Unit& unit, Index ordinal, Index address) {
    const Unit* rival = races_->note(unit, ordinal, address);
    if (!rival) return;
    report_hazard(context_, options_, "unordered_accesses", describe_race(*rival, unit, address));
    races_.reset();
  }

  // Activity

  static void enter(Unit& unit, State state, Index now) {
    unit.cycles_in(unit.state) += now - unit.since;
    unit.since = now;
    unit.state = state;
  }

  void tell(const Unit& unit, State state) const {
    if (observer_->on_change && (now_ == 0 || unit.state != state)) observer_->on_change(now_, unit.number, state);
  }

  /// Before a cycle's visits.
  void observe() {
    for (Unit* unit : elements_) {
      const State state = state_of(*unit, now_);
      tell(*unit, state);
      if (unit->kind != Kind::merge) unit->state = state;
    }
  }

  [[nodiscard]] static std::array<Index, 4> final_activity(Unit& unit, Index end) {
    auto& [firing, starved, blocked, idle] = unit.activity;
    if (unit.kind >= Kind::merge) {
      enter(unit, unit.state, end);
      return unit.activity;
    }
    firing = unit.fired;
    if (unit.kind == Kind::counter)
      idle = unit.sequence.ended() ? end - unit.since : 0;
    else
      book_wait(unit, unit.stream_count, end);
    blocked = end - firing - starved - idle;
    return unit.activity;
  }

  Context& context_;
  MemoryImage& memory_;
  const Options& options_;
  const Observer* observer_ = nullptr;
  Network network_;
  Traffic traffic_;
  Cache cache_;
  Random random_;
  std::optional<RaceDetector> races_;
  Index hop_cycles_, outstanding_;
  std::vector<Unit*> elements_, ports_;
  /// For each of the next `horizon_` cycles, a bit for each unit to visit: `words_` words, the elements' first.
  std::vector<std::uint64_t> calendar_;
  Index horizon_, words_ = 0, element_words_ = 0;
  /// Stores that have accesses left, and scatters that have no count.
  Index open_stores_ = 0, endless_stores_ = 0;
  Index now_ = 0;
  /// The calendar's rows for the next cycle, and for the one in which this cycle's tokens arrive.
  std::uint64_t* next_ = nullptr;
  std::uint64_t* arriving_ = nullptr;
  /// Accesses are delayed or observed.
  bool is_slow_ = false;
  bool keeps_undo_ = false;
  std::vector<std::pair<Index, Word>> undo_;
};

}  // namespace

void execute(Context& context, Result& result, const Machine& machine, const Options& options,
             const Observer& observer) {
  Engine(context, result.graph, result.memory, machine, options).execute(result, observer);
}

double try_out(Context& context, const Graph& graph, MemoryImage& memory, const Machine& machine, Index most_cycles,
               bool restore) {
  const Options options;
  return Engine(context, graph, memory, machine, options).try_out(most_cycles, restore);
}

}  // namespace biokern::cgra
