// Address sequences, and the operations on words.
#pragma once

#include <algorithm>

#include "cgra/graph.hpp"

namespace biokern::cgra {

/// The values of a node's nested loops, in order.
class Sequence {
 public:
  explicit Sequence(const Node& node) : value_(node.base), outer_(node.loops) {
    if (!outer_.empty()) {
      inner_ = outer_.back();
      outer_.pop_back();
    }
    left_ = inner_.count;
    indices_.resize(outer_.size());
  }

  [[nodiscard]] bool ended() const { return ended_; }
  [[nodiscard]] Index value() const { return value_; }
  void advance() {
    value_ += inner_.stride;
    if (--left_ == 0) carry();
  }

 private:
  [[gnu::noinline]] void carry() {
    left_ = inner_.count;
    value_ -= inner_.stride * inner_.count;
    for (Index k = std::ssize(outer_) - 1; k >= 0; --k) {
      value_ += outer_[k].stride;
      if (++indices_[k] < outer_[k].count) return;
      value_ -= outer_[k].stride * outer_[k].count;
      indices_[k] = 0;
    }
    ended_ = true;
  }

  Index value_;
  Loop inner_;
  /// The steps that the innermost loop has left.
  Index left_ = 0;
  std::vector<Loop> outer_;
  std::vector<Index> indices_;
  bool ended_ = false;
};

[[nodiscard, gnu::always_inline]] constexpr Word evaluate(Op op, const std::array<Word, 4>& operands) {
  const auto& [a, b, c, d] = operands;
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
