// The text formats of graphs and memory images, and DOT.
#include "core/text.hpp"

#include <algorithm>
#include <span>

#include "cgra/graph.hpp"
#include "cgra/loops/compile.hpp"

namespace biokern::cgra {
namespace {

constexpr std::string_view kGraphFormat = "biokern.cgra.graph/2";
/// It gives a load's one `after` as a plain operand, and calls its grants `batch`.
constexpr std::string_view kFirstGraphFormat = "biokern.cgra.graph/1";
constexpr std::string_view kMemoryFormat = "biokern.cgra.memory/1";

using Words = std::vector<std::string_view>;

Words words_of(std::string_view line) {
  Words words;
  for (line = trim(line); !line.empty(); line = trim(line.substr(words.back().size())))
    words.push_back(line.substr(0, line.find_first_of(" \t")));
  return words;
}

/// A text, cut after its first line that is not blank or a comment.
struct Document {
  std::string_view header;
  std::string_view body;
  /// That of the header.
  Index line = 0;
};

std::string_view without_comment(std::string_view line) { return trim(line.substr(0, line.find('#'))); }

Document open_document(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  Document document{.body = text};
  do {
    const std::size_t end = std::min(document.body.find('\n'), document.body.size());
    document.header = without_comment(document.body.substr(0, end));
    document.body.remove_prefix(std::min(end + 1, document.body.size()));
    ++document.line;
  } while (document.header.empty() && !document.body.empty());
  return document;
}

/// Calls `read(words, line)` for each line of the body that is not blank or a comment.
void read_lines(const Document& document, const std::function<void(const Words&, Index)>& read) {
  Index number = document.line;
  for (std::string_view rest = document.body; !rest.empty();) {
    const std::size_t end = std::min(rest.find('\n'), rest.size());
    const Words words = words_of(without_comment(rest.substr(0, end)));
    rest.remove_prefix(std::min(end + 1, rest.size()));
    ++number;
    try {
      if (!words.empty()) read(words, number);
    } catch (const InvalidInput& error) {
      refuse("line {}: {}", number, error.message());
    }
  }
}

template <class T>
T integer(std::string_view text) {
  const auto value = to_integer(text);
  if (!value || !std::in_range<T>(*value)) refuse("'{:.40}' is not a {}-bit integer", text, 8 * sizeof(T));
  return static_cast<T>(*value);
}

Operand parse_operand(std::string_view word) {
  if (word.find_first_of("+-0123456789") == 0) return constant(integer<Word>(word));
  const std::size_t open = word.find('[');
  Operand operand = from(std::string(word.substr(0, open)));
  if (open == std::string_view::npos) return operand;
  if (open == 0 || !word.ends_with(']')) refuse("'{}' is not NODE[TOKEN,TOKEN], without spaces", word);
  for (const auto token : split(word.substr(open + 1, word.size() - open - 2), ','))
    operand.initial.push_back(integer<Word>(token));
  return operand;
}

void parse_attribute(Node& node, std::vector<Operand>& afters, std::string_view key, std::string_view value) {
  if (key == "at") {
    const Words parts = split(value, ',');
    if (parts.size() != 2) refuse("at={} is not at=ROW,COLUMN", value);
    node.site = Site{integer<int>(parts[0]), integer<int>(parts[1])};
  } else if (key == "loops" && has_loops(node.op)) {
    for (const auto loop : split(value, ',')) {
      const Words parts = split(loop, ':');
      if (parts.size() != 2) refuse("the loop '{}' is not COUNT:STRIDE", loop);
      node.loops.push_back({integer<Index>(parts[0]), integer<Index>(parts[1])});
    }
  } else if (key == "base" && has_loops(node.op)) {
    node.base = integer<Index>(value);
  } else if (key == "batch" && writes(node.op)) {
    node.batch = integer<Index>(value);
  } else if (key == "repeat" && reads(node.op)) {
    node.repeat = integer<Index>(value);
  } else if (key == "size" && is_indexed(node.op)) {
    node.size = integer<Index>(value);
    if (node.size < 1) refuse("size={} leaves no index", value);
  } else if (key == "after" && uses_memory(node.op)) {
    afters.push_back(parse_operand(value));
  } else if ((key == "ahead" || key == "every" || key == "grants") && uses_memory(node.op)) {
    if (afters.empty()) refuse("{}= must follow an after=", key);
    Operand& after = afters.back();
    (key == "ahead" ? after.ahead : key == "every" ? after.every : after.grants) = integer<Index>(value);
  } else {
    refuse("{} has no attribute '{}'", info(node.op).name, key);
  }
}

Op parse_op(std::string_view word) {
  std::string names;
  for (std::size_t i = 0; i < kOps.size(); ++i) {
    if (kOps[i].name == word) return static_cast<Op>(i);
    names += fmt::format(" {}", kOps[i].name);
  }
  refuse("'{}' is not an operation; there are{}", word, names);
}

/// Reads the operands and attributes that follow the operation.
void parse_arguments(Node& node, std::span<const std::string_view> words, bool is_first_format) {
  const bool is_old_load = is_first_format && node.op == Op::load;
  std::vector<Operand> afters;
  Operand pace;
  for (const std::string_view word : words) {
    const std::size_t equals = word.find('=');
    const std::string_view key = word.substr(0, equals);
    if (equals == std::string_view::npos)
      node.operands.push_back(parse_operand(word));
    else if (is_old_load && afters.empty() && (key == "ahead" || key == "batch"))
      (key == "ahead" ? pace.ahead : pace.grants) = integer<Index>(word.substr(equals + 1));
    else
      parse_attribute(node, afters, key, word.substr(equals + 1));
  }
  const auto& [name, wanted] = info(node.op);
  if (is_old_load && node.operands.size() == 1) {
    node.operands[0].ahead = pace.ahead;
    node.operands[0].grants = pace.grants;
    node.looks_indexed = true;
  } else if (node.op == Op::load && !node.operands.empty()) {
    refuse("load takes no operand; write 'gather NODE' to index memory, or after=NODE to order the load");
  } else if (node.operands.size() != wanted) {
    refuse("node '{}' has {} operands but {} takes {}", node.name, node.operands.size(), name, wanted);
  }
  node.operands.insert(node.operands.end(), afters.begin(), afters.end());
}

std::string operation_text(const Node& node) {
  std::string text = fmt::format("{} = {}", node.name, info(node.op).name);
  for (Index k = 0; k < std::ssize(node.operands); ++k) {
    const Operand& operand = node.operands[k];
    text += is_after(node.op, k) ? " after=" : " ";
    text += operand.source.empty() ? std::to_string(operand.constant) : operand.source;
    for (std::size_t i = 0; i < operand.initial.size(); ++i)
      text += fmt::format("{}{}", i == 0 ? '[' : ',', operand.initial[i]);
    if (!operand.initial.empty()) text += ']';
    if (!is_after(node.op, k)) continue;
    if (operand.ahead != 0) text += fmt::format(" ahead={}", operand.ahead);
    if (operand.every != 1) text += fmt::format(" every={}", operand.every);
    if (operand.grants != 1) text += fmt::format(" grants={}", operand.grants);
  }
  return text;
}

}  // namespace

Graph parse_graph(std::string_view text, const Options& options) {
  const Document document = open_document(text);
  if (document.header == kLoopsFormat) return compile_loops(document.body, document.line + 1, options);
  if (document.header != kGraphFormat && document.header != kFirstGraphFormat)
    refuse("line {}: expected the header {}, or {} for loops", document.line, kGraphFormat, kLoopsFormat);
  Graph graph;
  read_lines(document, [&](const Words& words, Index line) {
    if (words.size() < 3 || words[1] != "=") refuse("expected NAME = OPERATION OPERANDS, with spaces between them");
    check_size(std::ssize(graph.nodes) + 1, options);
    Node& node = graph.add(std::string(words[0]), parse_op(words[2]));
    node.line = line;
    parse_arguments(node, std::span(words).subspan(3), document.header == kFirstGraphFormat);
  });
  (void)edges_of(graph);
  return graph;
}

MemoryImage parse_memory(std::string_view text, const Options& options) {
  const Document document = open_document(text);
  if (document.header != kMemoryFormat) refuse("line {}: expected the header {}", document.line, kMemoryFormat);
  MemoryImage memory;
  read_lines(document, [&](const Words& words, Index) {
    if (memory.empty()) {
      if (words.size() != 2 || words[0] != "words") refuse("expected the size, such as 'words 1024'");
      const auto size = integer<Index>(words[1]);
      if (size < 1 || size > options.max_words)
        refuse("{} words are not from 1 to {}, the limit that --max-words raises", size, options.max_words);
      memory.resize(size);
      return;
    }
    if (!words[0].ends_with(':')) refuse("expected ADDRESS: WORD WORD ...");
    const auto address = integer<Index>(words[0].substr(0, words[0].size() - 1));
    if (address < 0 || address > std::ssize(memory) - std::ssize(words) + 1)
      refuse("these words lie outside the memory's {}", memory.size());
    std::transform(words.begin() + 1, words.end(), memory.begin() + address, integer<Word>);
  });
  if (memory.empty()) refuse("the size is missing, such as 'words 1024'");
  return memory;
}

std::string to_text(const Graph& graph) {
  std::string text = fmt::format("{}\n", kGraphFormat);
  for (const Node& node : graph.nodes) {
    text += operation_text(node);
    if (has_loops(node.op)) {
      text += fmt::format(" base={}", node.base);
      for (std::size_t i = 0; i < node.loops.size(); ++i)
        text += fmt::format("{}{}:{}", i == 0 ? " loops=" : ",", node.loops[i].count, node.loops[i].stride);
    }
    if (node.repeat != 1) text += fmt::format(" repeat={}", node.repeat);
    if (node.batch != 1) text += fmt::format(" batch={}", node.batch);
    if (node.size != 0) text += fmt::format(" size={}", node.size);
    if (node.site) text += fmt::format(" at={},{}", node.site->row, node.site->column);
    text += '\n';
  }
  return text;
}

std::string to_text(const MemoryImage& memory) {
  std::string text = fmt::format("{}\nwords {}\n", kMemoryFormat, memory.size());
  for (Index address = 0; address < std::ssize(memory); address += 8) {
    const auto first = memory.begin() + address;
    const auto last = first + std::min<Index>(8, std::ssize(memory) - address);
    if (std::all_of(first, last, [](Word word) { return word == 0; })) continue;
    text += fmt::format("{}:", address);
    std::for_each(first, last, [&](Word word) { text += fmt::format(" {}", word); });
    text += '\n';
  }
  return text;
}

std::string to_dot(const Graph& graph) {
  const std::vector<Edge> edges = edges_of(graph);
  std::string text = "digraph {\n";
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    const Node& node = graph.nodes[i];
    text +=
        fmt::format("  {} [label=\"{}\" shape={}];\n", i, operation_text(node), uses_memory(node.op) ? "box" : "oval");
  }
  for (const Edge& edge : edges) text += fmt::format("  {} -> {};\n", edge.source, edge.target);
  return text + "}\n";
}

}  // namespace biokern::cgra
