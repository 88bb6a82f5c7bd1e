// Input queues, address sequences and the operations on words.
#pragma once

#include <algorithm>
#include <bit>

#include "cgra/graph.hpp"

namespace biokern::cgra {

/// A token shows only after the cycle that sent it, and its place is free only after the cycle that took it. So the
/// order in which a cycle visits the nodes changes nothing.
class Queue {
 public:
  Queue(Index source_node, Index target_node, Index depth)
      : source(source_node),
        target(target_node),
        depth_(depth),
        slots_(std::bit_ceil(static_cast<std::size_t>(depth))),
        mask_(std::ssize(slots_) - 1) {}

  [[nodiscard]] bool has_token(Index cycle) const { return taken_ < sent_ && slots_[taken_ & mask_].arrival <= cycle; }
  [[nodiscard]] bool has_room(Index cycle) const { return sent_ - taken_ + (last_taken_ == cycle ? 1 : 0) < depth_; }
  [[nodiscard]] Word front() const { return slots_[taken_ & mask_].value; }
  void push(Word value, Index arrival) { slots_[sent_++ & mask_] = {value, arrival}; }
  void pop(Index cycle) {
    ++taken_;
    last_taken_ = cycle;
  }

  Index source;
  Index target;

 private:
  struct Token {
    Word value = 0;
    Index arrival = 0;
  };

  Index depth_;
  std::vector<Token> slots_;
  Index mask_;
  Index sent_ = 0;
  Index taken_ = 0;
  Index last_taken_ = -1;
};

/// The values of a node's nested loops, in order.
class Sequence {
 public:
  explicit Sequence(const Node& node) : loops_(node.loops), indices_(loops_.size()), value_(node.base) {}

  [[nodiscard]] bool ended() const { return ended_; }
  [[nodiscard]] Index value() const { return value_; }
  void advance() {
    for (Index k = std::ssize(loops_) - 1; k >= 0; --k) {
      value_ += loops_[k].stride;
      if (++indices_[k] < loops_[k].count) return;
      value_ -= loops_[k].stride * loops_[k].count;
      indices_[k] = 0;
    }
    ended_ = true;
  }

 private:
  std::vector<Loop> loops_;
  std::vector<Index> indices_;
  Index value_;
  bool ended_ = false;
};

[[nodiscard]] constexpr Word evaluate(Op op, const std::array<Word, 4>& operands) {
  const auto [a, b, c, d] = operands;
  const Index wide = a;
  switch (op) {
    case Op::add:
      return static_cast<Word>(wide + b);
    case Op::sub:
      return static_cast<Word>(wide - b);
    case Op::mul:
      return static_cast<Word>(wide * b);
    case Op::bit_and:
      return a & b;
    case Op::bit_or:
      return a | b;
    case Op::bit_xor:
      return a ^ b;
    case Op::shl:
      return a << (b & 31);
    case Op::shr:
      return a >> (b & 31);
    case Op::lt:
      return a < b ? 1 : 0;
    case Op::eq:
      return a == b ? 1 : 0;
    case Op::min:
      return std::min(a, b);
    case Op::max:
      return std::max(a, b);
    case Op::maxflag:
      return a >= b ? a | c : b;
    case Op::select:
    case Op::merge:
      return a != 0 ? b : c;
    case Op::cmpsel:
      return a == b ? c : d;
    case Op::steer:
      return b;
    default:
      return a;
  }
}

}  // namespace biokern::cgra
