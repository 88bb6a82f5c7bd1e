// The state of a running graph: its units, and the queues between them.
#pragma once

#include <limits>
#include <memory>
#include <ranges>
#include <span>

#include "cgra/tokens.hpp"

namespace biokern::cgra {

inline constexpr Index kNever = std::numeric_limits<Index>::max();

struct Unit;

/// A token shows only after the cycle that sent it, and its place is free only after the cycle that took it. So the
/// order in which a cycle visits the units changes nothing.
struct Queue {
  /// One of a ring.
  struct Slot {
    /// When its token shows, or kNever; and when it has room, or kNever.
    Index arrival = kNever, free_from = 0;
    Slot* next = nullptr;
    Word value = 0;
  };

  [[nodiscard]] bool has_token(Index cycle) const { return front->arrival <= cycle; }
  [[nodiscard]] bool has_room(Index cycle) const { return back->free_from <= cycle; }
  [[nodiscard]] bool is_empty() const { return front->arrival == kNever; }
  [[nodiscard]] bool is_full() const { return back->free_from == kNever; }
  /// With the tokens on their way.
  [[nodiscard]] Index size() const;

  void push(Word value, Index arrival) {
    Slot& slot = *back;
    back = slot.next;
    slot.arrival = arrival;
    slot.free_from = kNever;
    slot.value = value;
  }

  /// The oldest token, and the place for the next.
  Slot* front = nullptr;
  Slot* back = nullptr;
  Unit* source = nullptr;
  Unit* target = nullptr;
  /// When it last woke its source.
  Index last_wake = -1;
  /// Which of the target's operands this is.
  std::int32_t operand = 0;
  /// It was full when the source last looked, and the source sleeps until a token leaves.
  bool is_awaited = false;
};

/// What only a load/store unit has.
struct Port {
  struct Request {
    Index address = 0, done = 0, delay = 0;
    Word value = 0;
  };
  /// An `after` operand.
  struct Gate {
    Queue* queue;
    /// The accesses that it has allowed in all, and the tokens that have come since it last allowed some.
    Index allowed, tokens;
    Index every, grants;
  };

  [[nodiscard]] Request& request(Index ordinal) { return ring[ordinal & mask]; }

  /// Requests end in order, and stay in place for the cache.
  std::vector<Request> ring;
  Index mask = 0;
  /// The requests that have reached memory, and those that have also sent their tokens.
  Index performed = 0, retired = 0;
  /// The cycle of its latest request.
  Index last_issue = 0;
  /// The accesses in all, or kNever.
  Index count = 0;
  /// The copies of a word that a load sends, or the writes for each token of a store; and how many of them are done.
  Index period = 1, tally = 0;
  std::vector<Gate> gates;
  /// Where the cache last found its line.
  Index way = 0;
  /// Some other unit may touch its addresses, and one of the two writes.
  bool is_watched = false;
};

/// Whether each firing of a steer or merge found its condition true.
class Choices {
 public:
  void add(bool choice) {
    if (size_ % 64 == 0) blocks_.push_back({.trues_before = trues_});
    blocks_.back().bits |= std::uint64_t{choice} << (size_++ % 64);
    trues_ += choice ? 1 : 0;
  }
  /// The true ones among the first `firings`, of which there must be more.
  [[nodiscard]] Index trues_before(Index firings) const;
  /// The firing that made this choice for the time numbered `ordinal`, or kNever.
  [[nodiscard]] Index find(bool choice, Index ordinal) const;

 private:
  struct Block {
    std::uint64_t bits = 0;
    Index trues_before = 0;
  };
  std::vector<Block> blocks_;
  Index size_ = 0, trues_ = 0;
};

struct Unit {
  /// The first three always take a token from each of that many queues, and always send one.
  enum class Kind : std::uint8_t { one, two, three, steer, counter, merge, port };

  Unit(const Node& source, Index index) : op(source.op), number(index), node(&source), sequence(source) {}

  [[nodiscard]] Index& cycles_in(State kind_of_cycle) { return activity[static_cast<std::size_t>(kind_of_cycle)]; }
  [[nodiscard]] std::span<Queue* const> streams() const { return {inputs.data(), stream_count}; }

  Op op;
  Kind kind = Kind::port;
  std::uint8_t stream_count = 0;
  /// A merge or port is in this state from `since` on; for the others, it is the one last told to the observer.
  State state = State::idle;
  /// Its place in a cycle's set of units to visit.
  std::uint32_t word = 0;
  std::uint64_t bit = 0;
  /// Its empty input queues. A merge or port wakes at every arrival instead, and keeps this below 1.
  Index missing = 0;
  /// The first cycle that `activity` does not cover.
  Index since = 0;
  /// Without those that order accesses.
  std::array<Queue*, 3> inputs{};
  std::ranges::subrange<Queue*> outputs;
  /// The constants, and the latest tokens.
  std::array<Word, 4> operands{};
  /// Firings, or accesses that the cache has accepted.
  Index fired = 0;
  std::array<Index, 4> activity{};
  std::unique_ptr<Port> port;
  Index number;
  const Node* node;
  Sequence sequence;
  Choices choices;
};

/// A graph at its start. Units and queues point to each other, and to the graph.
struct Network {
  Network(const Graph& graph, const Machine& machine);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;

  std::vector<Unit> units;
  std::vector<Queue> queues;
  std::vector<Queue::Slot> slots;
};

/// The queues that the next firing takes a token from: a merge leaves one of its two alone. Others are null.
[[nodiscard]] std::array<Queue*, 3> needed(const Unit& unit, Index cycle);
/// Null if all have room.
[[nodiscard]] inline Queue* full_output(const Unit& unit, Index cycle) {
  for (Queue& queue : unit.outputs) {
    if (!queue.has_room(cycle)) return &queue;
  }
  return nullptr;
}
/// What a processing element is about to do in this cycle.
[[nodiscard]] State state_of(const Unit& unit, Index cycle);

}  // namespace biokern::cgra
