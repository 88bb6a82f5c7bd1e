// Indentation and precedence are Python's.
#include "cgra/loops/syntax.hpp"

#include <algorithm>

#include "cgra/graph.hpp"
#include "core/text.hpp"

namespace biokern::cgra::loops {
namespace {

constexpr int kMostBrackets = 64;
constexpr std::size_t kMostLoops = 16;

struct Binary {
  std::string_view symbol;
  int level;
  Op op;
  bool is_swapped = false, is_negated = false;
};

constexpr int kComparison = 0;
/// Longer symbols come before their beginnings.
constexpr std::array<Binary, 14> kBinaries{{{"<<", 4, Op::shl},
                                            {">>", 4, Op::shr},
                                            {"==", kComparison, Op::eq},
                                            {"!=", kComparison, Op::eq, false, true},
                                            {"<=", kComparison, Op::lt, true, true},
                                            {">=", kComparison, Op::lt, false, true},
                                            {"<", kComparison, Op::lt},
                                            {">", kComparison, Op::lt, true},
                                            {"|", 1, Op::bit_or},
                                            {"^", 2, Op::bit_xor},
                                            {"&", 3, Op::bit_and},
                                            {"+", 5, Op::add},
                                            {"-", 5, Op::sub},
                                            {"*", 6, Op::mul}}};

Term number(Word value) { return {.number = value}; }
Term operation(Op op, int arity = 2, bool is_swapped = false) {
  return {.kind = Term::Kind::operation, .op = op, .arity = arity, .is_swapped = is_swapped};
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word_letter(char c) { return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

class LineParser {
 public:
  explicit LineParser(std::string_view line) : rest_(line) {}

  Statement statement() {
    Statement result;
    if (accept_word("array")) {
      result = {.kind = Statement::Kind::array, .name = name(), .arguments = indices()};
      if (result.arguments.empty()) complain("a size, as in 'array x[256]'");
      if (accept_word("at")) expression(result.value);
    } else if (accept_word("for")) {
      result = {.kind = Statement::Kind::loop, .name = name()};
      if (!accept_word("in") || !accept_word("range") || !accept("(")) complain("'in range(COUNT):'");
      list(result.arguments, ")");
      if (result.arguments.size() > 3) refuse("range takes a start, an end and a step at most");
      expect(":");
    } else {
      result = assignment();
    }
    if (!rest_.empty()) complain("the end of the line");
    return result;
  }

 private:
  [[noreturn]] void complain(std::string_view wanted) const {
    if (rest_.starts_with('/') || rest_.starts_with('%'))
      refuse("the array cannot divide; use >> or & for powers of 2");
    refuse("expected {} {}", wanted, rest_.empty() ? "at the end" : fmt::format("before '{:.20}'", rest_));
  }

  bool accept(std::string_view symbol) {
    if (!rest_.starts_with(symbol)) return false;
    rest_ = trim(rest_.substr(symbol.size()));
    return true;
  }

  void expect(std::string_view symbol) {
    if (!accept(symbol)) complain(fmt::format("'{}'", symbol));
  }

  [[nodiscard]] std::string_view next_word() const {
    return rest_.substr(0, std::ranges::find_if_not(rest_, is_word_letter) - rest_.begin());
  }

  bool accept_word(std::string_view word) { return next_word() == word && accept(word); }

  std::string name() {
    const std::string_view word = next_word();
    if (word == "if" || word == "else" || word == "while")
      refuse("there is no '{}' statement; use 'for', and 'A if CONDITION else B'", word);
    if (word.empty() || is_digit(word[0])) complain("a name");
    accept(word);
    return std::string(word);
  }

  [[nodiscard]] const Binary* next_binary() const {
    const auto found = std::ranges::find_if(kBinaries, [&](const Binary& b) { return rest_.starts_with(b.symbol); });
    return found == kBinaries.end() ? nullptr : &*found;
  }

  void list(std::vector<Expression>& items, std::string_view end) {
    do expression(items.emplace_back());
    while (accept(","));
    expect(end);
  }

  /// `[i][j]` or `[i, j]`.
  std::vector<Expression> indices() {
    std::vector<Expression> items;
    while (accept("[")) list(items, "]");
    return items;
  }

  static void append(Expression& out, const Expression& part) { out.insert(out.end(), part.begin(), part.end()); }

  static void reference(Expression& out, std::string name, const std::vector<Expression>& at) {
    for (const Expression& index : at) append(out, index);
    out.push_back({.kind = at.empty() ? Term::Kind::name : Term::Kind::element,
                   .name = std::move(name),
                   .arity = static_cast<int>(at.size())});
  }

  Statement assignment() {
    Statement result{.name = name(), .arguments = indices()};
    const Binary* update = next_binary();
    if (update && update->level == kComparison) complain("'='");
    if (update) {
      accept(update->symbol);
      reference(result.value, result.name, result.arguments);
    }
    expect("=");
    expression(result.value);
    if (update) result.value.push_back(operation(update->op));
    return result;
  }

  void descend() {
    if (++depth_ > kMostBrackets) refuse("the expression nests more than {} deep; name its parts", kMostBrackets);
  }

  void expression(Expression& out) {
    descend();
    binary(out, kComparison);
    if (accept_word("if")) {
      binary(out, kComparison);
      if (!accept_word("else")) complain("'else'");
      expression(out);
      out.push_back(operation(Op::select, 3, true));
    }
    --depth_;
  }

  void binary(Expression& out, int level) {
    unary(out);
    bool has_compared = false;
    for (const Binary* found = next_binary(); found && found->level >= level; found = next_binary()) {
      if (found->level == kComparison && std::exchange(has_compared, true))
        refuse("comparisons do not chain; write (a < b) & (b < c)");
      accept(found->symbol);
      binary(out, found->level + 1);
      out.push_back(operation(found->op, 2, found->is_swapped));
      if (found->is_negated) append(out, {number(1), operation(Op::bit_xor)});
    }
  }

  void unary(Expression& out) {
    const bool negates = accept("-");
    if (!negates && !accept("~")) return primary(out);
    descend();
    unary(out);
    append(out, {number(-1), operation(negates ? Op::mul : Op::bit_xor)});
    --depth_;
  }

  void primary(Expression& out) {
    const std::string_view word = next_word();
    if (accept("(")) {
      expression(out);
      expect(")");
    } else if (word.empty()) {
      complain("a value");
    } else if (is_digit(word[0])) {
      const auto value = to_integer(word);
      if (!value || *value > Index{1} << 31) refuse("'{:.40}' is not a decimal integer of 32 bits", word);
      accept(word);
      out.push_back(number(static_cast<Word>(*value)));
    } else if (std::string called = name(); accept("(")) {
      call(out, called);
    } else {
      reference(out, std::move(called), indices());
    }
  }

  void call(Expression& out, std::string_view function) {
    std::vector<Expression> arguments;
    list(arguments, ")");
    append(out, arguments[0]);
    if (function == "abs" && arguments.size() == 1) return out.push_back(operation(Op::max, 1));
    if ((function != "min" && function != "max") || arguments.size() < 2)
      refuse("the functions are abs(a), min(a, b, ...) and max(a, b, ...)");
    for (std::size_t i = 1; i < arguments.size(); ++i) {
      append(out, arguments[i]);
      out.push_back(operation(function == "min" ? Op::min : Op::max));
    }
  }

  std::string_view rest_;
  int depth_ = 0;
};

/// Sorts statements into the loops that their indentation puts them in.
class Nest {
 public:
  void add(std::string_view indentation, Statement statement) {
    if (opens_block_) {
      if (!open_.empty() && !(indentation.starts_with(open_.back().first) && indentation != open_.back().first))
        refuse("expected the loop's body, indented");
      if (open_.size() > kMostLoops) refuse("loops nest more than {} deep", kMostLoops);
      open_.emplace_back(indentation, open_.empty() ? &program : &open_.back().second->back().body);
    }
    while (!open_.empty() && open_.back().first != indentation) open_.pop_back();
    if (open_.empty()) refuse("the indentation matches no line above");
    opens_block_ = statement.kind == Statement::Kind::loop;
    open_.back().second->push_back(std::move(statement));
  }

  void finish() const {
    if (opens_block_ && !open_.empty()) refuse("line {}: the loop has no body", open_.back().second->back().line);
  }

  std::vector<Statement> program;

 private:
  std::vector<std::pair<std::string_view, std::vector<Statement>*>> open_;
  bool opens_block_ = true;
};

}  // namespace

std::vector<Statement> parse(std::string_view text, Index first_line, const Options& options) {
  if (std::ssize(text) / 256 > options.max_nodes)
    refuse("the program has more than 256 bytes for each of {} nodes; raise --max-nodes", options.max_nodes);
  Nest nest;
  for (Index number = first_line; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const std::string_view code = trim(line.substr(0, line.find('#')));
    if (code.empty()) continue;
    try {
      Statement statement = LineParser(code).statement();
      statement.line = number;
      nest.add(line.substr(0, line.find_first_not_of(" \t")), std::move(statement));
    } catch (const InvalidInput& error) {
      refuse("line {}: {}", number, error.message());
    }
  }
  nest.finish();
  return std::move(nest.program);
}

}  // namespace biokern::cgra::loops
