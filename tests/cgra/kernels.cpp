#include "cgra/kernels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/random.hpp"

namespace biokern::cgra {
namespace {

struct World {
  MemoryImage memory;
  std::map<std::string, Word> variables;
};

/// An expression or a statement. Results are cut to 32 bits where they are used.
struct Code {
  std::string text;
  std::function<Index(World&)> run;

  Index operator()(World& world) const { return static_cast<Word>(run(world)); }
};

struct Operator {
  const char* pattern;
  Index (*apply)(Index, Index);
};

constexpr std::array<Operator, 18> kOperators{{
    {"({} + {})", [](Index a, Index b) { return a + b; }},
    {"({} - {})", [](Index a, Index b) { return a - b; }},
    {"({} * {})", [](Index a, Index b) { return a * b; }},
    {"({} & {})", [](Index a, Index b) { return a & b; }},
    {"({} | ~{})", [](Index a, Index b) { return a | ~b; }},
    {"(-{} ^ {})", [](Index a, Index b) { return -a ^ b; }},
    {"({} << {})", [](Index a, Index b) { return a << (b & 31); }},
    {"({} >> {})", [](Index a, Index b) { return a >> (b & 31); }},
    {"({} < {})", [](Index a, Index b) -> Index { return a < b; }},
    {"({} <= {})", [](Index a, Index b) -> Index { return a <= b; }},
    {"({} > {})", [](Index a, Index b) -> Index { return a > b; }},
    {"({} >= {})", [](Index a, Index b) -> Index { return a >= b; }},
    {"({} == {})", [](Index a, Index b) -> Index { return a == b; }},
    {"({} != {})", [](Index a, Index b) -> Index { return a != b; }},
    {"min({}, {})", [](Index a, Index b) { return std::min(a, b); }},
    {"max({}, 3, {})", [](Index a, Index b) { return std::max<Index>({a, 3, b}); }},
    {"abs({} - {})", [](Index a, Index b) { return std::abs(Index{static_cast<Word>(a - b)}); }},
    {"({} - 3 * {} - 1 & 7 << 2 | 1)", [](Index a, Index b) { return ((a - 3 * b - 1) & 28) | 1; }},
}};

class Generator {
 public:
  explicit Generator(int seed) : random_(seed) {}

  Kernel kernel() {
    World world{MemoryImage(16 + 16 + 64)};
    for (Word& word : world.memory) word = static_cast<Word>(random_.below(19) - 9);
    const Code program = block("");
    const Code end = store("");
    Kernel result{"biokern.cgra.loops/1\narray a[16]\narray b[16]\narray m[8][8]\n" + program.text + end.text,
                  world.memory};
    program.run(world);
    end.run(world);
    result.after = world.memory;
    return result;
  }

 private:
  Code number(Index low, Index count) {
    const Index value = low + random_.below(count);
    return {std::to_string(value), [=](World&) { return value; }};
  }

  Code one_of(const std::vector<std::string>& names) {
    if (names.empty()) return number(0, 5);
    const std::string& name = names[random_.below(std::ssize(names))];
    return {name, [=](World& world) -> Index { return world.variables.at(name); }};
  }

  /// From 0 to 7. Loops count from 0 to 4 at most.
  Code index(int depth) {
    const Index kind = random_.below(6);
    if (kind == 0 && depth > 0) {
      const Code value = expression(depth - 1);
      return {value.text + " & 7", [=](World& world) { return value(world) & 7; }};
    }
    const Code i = one_of(loops_);
    const Code shift = number(0, 4);
    if (kind == 1) return {"7 - " + i.text, [=](World& world) { return 7 - i(world); }};
    return {i.text + " + " + shift.text, [=](World& world) { return i(world) + shift(world); }};
  }

  /// Gives the address.
  Code element(int depth) {
    const Index array = random_.below(3);
    const Code i = index(depth);
    const Code j = index(depth);
    if (array == 0) return {"a[" + i.text + "]", i.run};
    if (array == 1) return {fmt::format("b[({}) + ({})]", i.text, j.text), [=](World& w) { return 16 + i(w) + j(w); }};
    return {fmt::format("m[{}, {}]", i.text, j.text), [=](World& w) { return 32 + 8 * i(w) + j(w); }};
  }

  Code expression(int depth) {
    const Index kind = random_.below(depth > 0 ? 12 : 6);
    if (kind == 0) return number(-3, 9);
    if (kind == 1) return one_of(loops_);
    if (kind <= 3) return one_of(variables_);
    if (kind <= 6) {
      const Code address = element(depth);
      return {address.text, [=](World& world) -> Index { return world.memory.at(address(world)); }};
    }
    const Code a = expression(depth - 1);
    const Code b = expression(depth - 1);
    if (kind == 7) {
      const Code c = expression(depth - 1);
      return {fmt::format("({} if {} else {})", a.text, c.text, b.text),
              [=](World& w) { return c(w) != 0 ? a(w) : b(w); }};
    }
    const Operator op = kOperators.at(random_.below(kind < 10 ? 3 : std::ssize(kOperators)));
    return {fmt::format(fmt::runtime(op.pattern), a.text, b.text), [=](World& w) { return op.apply(a(w), b(w)); }};
  }

  Code store(const std::string& indent) {
    const Code address = element(1);
    const Code value = expression(2);
    const Index keeps = random_.below(2);
    return {fmt::format("{}{} {} {}\n", indent, address.text, keeps != 0 ? "+=" : "=", value.text), [=](World& world) {
              const Index added = value(world);
              Word& word = world.memory.at(address(world));
              return word = static_cast<Word>(keeps * word + added);
            }};
  }

  Code assignment(const std::string& indent) {
    const std::string name(1, "uvw"[random_.below(3)]);
    const Code value = expression(2);
    const Index keeps = std::ranges::count(variables_, name) > 0 ? random_.below(2) : 0;
    variables_.push_back(name);
    return {fmt::format("{}{} {} {}\n", indent, name, keeps != 0 ? "+=" : "=", value.text), [=](World& world) {
              const Index added = value(world);
              return world.variables[name] = static_cast<Word>(keeps * world.variables[name] + added);
            }};
  }

  Code loop(const std::string& indent) {
    const std::string name(1, "ijk"[loops_.size()]);
    constexpr std::array<std::array<int, 3>, 5> kRanges{{{0, 5, 1}, {1, 4, 1}, {4, -1, -1}, {0, 5, 2}, {2, 3, 1}}};
    const std::array range = kRanges.at(random_.below(5));
    loops_.push_back(name);
    const Code body = block(indent + "  ");
    loops_.pop_back();
    return {fmt::format("{}for {} in range({}, {}, {}):\n{}", indent, name, range[0], range[1], range[2], body.text),
            [=](World& world) {
              for (int i = range[0]; range[2] > 0 ? i < range[1] : i > range[1]; i += range[2]) {
                world.variables[name] = i;
                body.run(world);
              }
              return 0;
            }};
  }

  Code block(const std::string& indent) {
    std::string text;
    std::vector<Code> statements;
    for (Index left = 1 + random_.below(3); left > 0; --left) {
      const Index kind = random_.below(4 + 3 - std::ssize(loops_));
      statements.push_back(kind < 2 ? assignment(indent) : kind < 4 ? store(indent) : loop(indent));
      text += statements.back().text;
    }
    return {text, [=](World& world) {
              for (const Code& statement : statements) statement.run(world);
              return 0;
            }};
  }

  Random random_;
  std::vector<std::string> loops_, variables_;
};

}  // namespace

Kernel random_kernel(int seed) { return Generator(seed).kernel(); }

}  // namespace biokern::cgra
