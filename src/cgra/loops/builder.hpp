// The nodes of a program that is being compiled. A value is a stream with one token for each iteration of the loops
// around it, unless it is linear in their indices: such a value costs nothing until a node needs it.
#pragma once

#include <map>

#include "cgra/loops/order.hpp"

namespace biokern::cgra::loops {

struct Value {
  /// A stream comes from this node, which fires inside `depth` loops. Empty for a linear value.
  std::string node;
  Index depth = 0;
  /// A linear value is `offset` plus each loop's step, from 0, times its factor. Missing factors are 0.
  Word offset = 0;
  std::vector<Word> factors;

  [[nodiscard]] bool is_linear() const { return node.empty(); }
  [[nodiscard]] bool is_constant() const;
};

struct Array {
  std::string name;
  std::vector<Index> sizes;
  Index base = 0, words = 1;
  /// The statements so far that write it.
  Index writes = 0;
};

class Builder {
 public:
  explicit Builder(const Options& options) : options_(options) {}

  /// Returns the loop's step, from 0.
  Value enter_loop(Index count);
  void leave_loop() { nest_.pop_back(); }

  [[nodiscard]] Value apply(Op op, const std::vector<Value>& operands);
  [[nodiscard]] Value read(const Array& array, const std::vector<Value>& indices);
  void write(Array& array, const std::vector<Value>& indices, const Value& value);

  /// A variable at the top of the innermost loop: `start` at first, and then what `close_carry` gives it.
  [[nodiscard]] Value open_carry(const std::string& name, const Value& start);
  void close_carry(const Value& carried, const Value& end);
  /// The value in the innermost loop's last iteration, for use after that loop.
  [[nodiscard]] Value last(Value value);

  /// Without the nodes that no store needs, and with the accesses ordered.
  [[nodiscard]] Graph finish();

  /// Of the statement that is being compiled.
  Index line = 0;

 private:
  struct Level {
    Index count, number;
  };

  [[nodiscard]] Index depth() const { return std::ssize(nest_) - 1; }
  [[nodiscard]] Value step_of(Index level) const;
  [[nodiscard]] std::vector<Loop> loops_of(const Value& linear, Index level) const;
  /// As a node inside `level` loops takes it.
  [[nodiscard]] Operand operand(const Value& value, Index level);
  [[nodiscard]] Node access(const Array& array, const std::vector<Value>& indices, Op plain, Op indexed);
  Value add(Node node, Index level);
  /// Reuses an equal node of the same loop, if it has the same `version`.
  Value share(Node node, Index level, Index version = 0);
  /// Its operand 1, or for a `pass` 0, is left for `close_carry`.
  Value carry(const std::string& name, const Value& start, Index level);
  void fold_delays();
  void drop_unused();

  const Options& options_;
  Graph graph_;
  std::map<std::string, Index> numbers_;
  std::map<std::string, Value> shared_;
  /// The first stands for the program, which runs once.
  std::vector<Level> nest_{{1, 0}};
  Index loops_ = 0;
  std::vector<Access> accesses_;
};

}  // namespace biokern::cgra::loops
