// Walks through the statements once, and keeps each variable's present value.
#include "cgra/loops/compile.hpp"

#include <set>

#include "cgra/graph.hpp"
#include "cgra/loops/builder.hpp"
#include "cgra/loops/syntax.hpp"

namespace biokern::cgra {
namespace loops {
namespace {

void collect_assigned(const std::vector<Statement>& body, std::set<std::string>& names) {
  for (const Statement& statement : body) {
    if (statement.kind == Statement::Kind::assignment && statement.arguments.empty()) names.insert(statement.name);
    collect_assigned(statement.body, names);
  }
}

class Compiler {
 public:
  explicit Compiler(const Options& options) : options_(options), builder_(options) {}

  Graph compile(const std::vector<Statement>& program) {
    try {
      run(program);
    } catch (const InvalidInput& error) {
      refuse("line {}: {}", builder_.line, error.message());
    }
    return builder_.finish();
  }

 private:
  void run(const std::vector<Statement>& body) {
    for (const Statement& statement : body) {
      builder_.line = statement.line;
      if (statement.kind == Statement::Kind::array)
        declare(statement);
      else if (statement.kind == Statement::Kind::loop)
        repeat(statement);
      else
        assign(statement);
    }
  }

  void check_new(const std::string& name) const {
    if (arrays_.contains(name) || variables_.contains(name)) refuse("the name '{}' is in use already", name);
  }

  Array& array_named(const std::string& name) {
    if (!arrays_.contains(name)) refuse("'{0}' is not an array; declare it first, as in 'array {0}[256]'", name);
    return arrays_[name];
  }

  Value apply(const Term& term, std::vector<Value> operands) {
    if (term.kind == Term::Kind::number) return {.offset = term.number};
    if (term.kind == Term::Kind::element) return builder_.read(array_named(term.name), operands);
    if (term.kind == Term::Kind::name) {
      if (arrays_.contains(term.name)) refuse("the array '{}' needs an index", term.name);
      if (!variables_.contains(term.name)) refuse("'{}' has no value yet", term.name);
      return variables_[term.name];
    }
    // The maximum of one value is its magnitude.
    if (term.arity == 1) operands.push_back(builder_.apply(Op::sub, {Value{}, operands[0]}));
    if (term.is_swapped) std::swap(operands[0], operands[1]);
    return builder_.apply(term.op, operands);
  }

  Value evaluate(const Expression& expression) {
    std::vector<Value> stack;
    for (const Term& term : expression) {
      std::vector<Value> operands(stack.end() - term.arity, stack.end());
      stack.resize(stack.size() - operands.size());
      stack.push_back(apply(term, std::move(operands)));
    }
    return stack.back();
  }

  Index fixed(const Expression& expression, std::string_view what) {
    const Value value = evaluate(expression);
    if (!value.is_constant()) refuse("{} must be constant", what);
    return value.offset;
  }

  void declare(const Statement& statement) {
    if (!indices_.empty()) refuse("declare arrays outside the loops");
    check_new(statement.name);
    Array array{.name = statement.name,
                .base = statement.value.empty() ? next_address_ : fixed(statement.value, "an address")};
    if (array.base < 0) refuse("an address cannot be negative");
    for (const Expression& expression : statement.arguments) {
      const Index size = array.sizes.emplace_back(fixed(expression, "an array's size"));
      if (size < 1) refuse("a size of {} leaves no element", size);
      array.words *= size;
      if (array.base + array.words > options_.max_words)
        refuse("{} ends beyond {} words; raise --max-words", array.name, options_.max_words);
    }
    next_address_ = array.base + array.words;
    const auto below = ends_.upper_bound(array.base);
    if (below != ends_.end() && arrays_[below->second].base < next_address_)
      refuse("{} overlaps {}", array.name, below->second);
    ends_[next_address_] = array.name;
    arrays_[statement.name] = std::move(array);
  }

  void assign(const Statement& statement) {
    const Value value = evaluate(statement.value);
    if (statement.arguments.empty()) {
      if (arrays_.contains(statement.name)) refuse("the array '{}' needs an index", statement.name);
      if (indices_.contains(statement.name)) refuse("'{}' counts a loop, and cannot be assigned", statement.name);
      variables_[statement.name] = value;
      return;
    }
    std::vector<Value> at;
    at.reserve(statement.arguments.size());
    for (const Expression& index : statement.arguments) at.push_back(evaluate(index));
    builder_.write(array_named(statement.name), at, value);
  }

  void repeat(const Statement& loop) {
    check_new(loop.name);
    const auto argument = [&](std::size_t k) { return fixed(loop.arguments[k], "a loop's range"); };
    const Index start = loop.arguments.size() > 1 ? argument(0) : 0;
    const Index end = argument(loop.arguments.size() > 1 ? 1 : 0);
    const Index step = loop.arguments.size() > 2 ? argument(2) : 1;
    const Index count = step == 0 ? 0 : (end - start + step - (step > 0 ? 1 : -1)) / step;
    if (count < 1 || !std::in_range<Word>(count)) refuse("the loop must run from 1 to 2^31 - 1 times");
    const Value scaled = builder_.apply(Op::mul, {builder_.enter_loop(count), {.offset = static_cast<Word>(step)}});

    std::set<std::string> assigned;
    collect_assigned(loop.body, assigned);
    std::map<std::string, Value> carried;
    for (const std::string& name : assigned) {
      if (variables_.contains(name)) variables_[name] = carried[name] = builder_.open_carry(name, variables_[name]);
    }
    variables_[loop.name] = builder_.apply(Op::add, {scaled, {.offset = static_cast<Word>(start)}});
    indices_.insert(loop.name);
    run(loop.body);
    indices_.erase(loop.name);
    variables_.erase(loop.name);

    builder_.line = loop.line;
    for (const auto& [name, value] : carried) builder_.close_carry(value, variables_[name]);
    for (const std::string& name : assigned) variables_[name] = builder_.last(variables_[name]);
    builder_.leave_loop();
  }

  const Options& options_;
  Builder builder_;
  std::map<std::string, Array> arrays_;
  /// The arrays' names by their ends.
  std::map<Index, std::string> ends_;
  Index next_address_ = 0;
  std::map<std::string, Value> variables_;
  /// The variables that count the open loops.
  std::set<std::string> indices_;
};

}  // namespace
}  // namespace loops

Graph compile_loops(std::string_view text, Index first_line, const Options& options) {
  return loops::Compiler(options).compile(loops::parse(text, first_line, options));
}

}  // namespace biokern::cgra
