// The loop language's statements, as parsed. docs/cgra-loops.md describes it.
#pragma once

#include "biokern/cgra.hpp"

namespace biokern::cgra::loops {

struct Term {
  enum class Kind : std::uint8_t { number, name, element, operation };

  Kind kind = Kind::number;
  Word number = 0;
  /// Of a variable or an array.
  std::string name;
  Op op = Op::pass;
  /// The values before it that it takes: indices or operands.
  int arity = 0;
  /// It takes its first two operands in the other order.
  bool is_swapped = false;
};

/// In postfix order.
using Expression = std::vector<Term>;

struct Statement {
  enum class Kind : std::uint8_t { array, loop, assignment };

  Kind kind = Kind::assignment;
  Index line = 0;
  std::string name;
  /// An array's sizes, the arguments of a loop's range, or the indices of the element that is assigned.
  std::vector<Expression> arguments;
  /// What is assigned, or an array's address if it is given.
  Expression value;
  std::vector<Statement> body;
};

/// Throws InvalidInput with the line of a fault.
[[nodiscard]] std::vector<Statement> parse(std::string_view text, Index first_line, const Options& options);

}  // namespace biokern::cgra::loops
