#include "cli/needle_arguments.hpp"

#include <algorithm>

#include "biokern/core/option_value.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace biokern::cli {
namespace {

using tasks::NeedleArguments;
using tasks::NeedleInput;

/// EMBOSS's flags that have no counterpart here. They also make abbreviations as ambiguous as they are there.
constexpr std::string_view kUnsupported =
    "sask scircular squick iquery ioffset sdbname ufo fformat fopenfile aextension adirectory aname aaccshow adesshow "
    "ausashow aglobal options debug verbose warning error fatal die";

OptionList main_flags(NeedleArguments& a) {
  OptionList flags{
      option("asequence", a.inputs[0].address, "FASTA or FASTQ file, stdin or asis:LETTERS; its first record is used"),
      option("bsequence", a.inputs[1].address, "The same; every record is used"),
      option("outfile", a.outfile, fmt::format("Output file or stdout [NAME.{}]", a.program())),
      option("gapopen", a.gap_open, "A gap of L letters costs gapopen + (L-1)*gapextend [10]", between(0, 100)),
      option("gapextend", a.gap_extend, "[0.5]", between(0, 10)),
      option("datafile", a.datafile, "Matrix name or file [EBLOSUM62, or EDNAFULL for nucleotides]"),
      option("endweight", a.end_weight, "Charge for end gaps [N]"),
      option("endopen", a.end_open, "Opening an end gap, with -endweight [10]", between(0, 100)),
      option("endextend", a.end_extend, "Extending it [0.5]", between(0, 10)),
      option("brief", a.brief, "-nobrief adds more shares of identity and similarity"),
      choice("aformat", a.format, {"srspair", "pair", "fasta", "score", "sam"},
             "srspair, pair, fasta, score or sam [srspair]"),
      option("awidth", a.width, "Columns in a block [50]", at_least(1)),
      option("auto", a.automatic, "Never prompt, which is always so here"),
      option("stdout", a.to_stdout, "Write to standard output unless -outfile is given"),
      option("filter", a.filter, "The same, and read -asequence from standard input unless it is given"),
      choice("method", a.method, {"default", "paper"}, "paper forces the sliding window; the answer is the same"),
      option("help", a.help, "Show this"),
      option("version", a.version, "Show the version")};
  if (a.mode == align::Mode::local)
    std::erase_if(flags, [](const Option& flag) { return flag.name.starts_with("end"); });
  return flags;
}

OptionList input_flags(NeedleInput& input) {
  return {option("sbegin", input.begin, "First position used", {}),
          option("send", input.end, "Last position used", {}),
          option("sreverse", input.reverse, "Use the reverse complement"),
          option("snucleotide", input.nucleotide, "The letters are nucleotides"),
          option("sprotein", input.protein, "The letters are amino acids"),
          option("supper", input.upper, "Write in upper case"),
          option("slower", input.lower, "Write in lower case"),
          option("sid", input.id, "Name for a sequence without one"),
          option("sformat", input.format, "fasta or fastq")};
}

class Parser {
 public:
  Parser(const std::vector<std::string>& words, align::Mode mode) : words_(words), arguments_{.mode = mode} {
    for (const OptionList* list : {&main_, inputs_.data()}) {
      for (const Option& flag : *list) names_.emplace_back(flag.name);
    }
    for (const std::string_view name : split(kUnsupported, ' ')) names_.push_back(name);
  }

  NeedleArguments parse() {
    while (next_ < words_.size()) {
      const std::string& word = words_[next_++];
      word.size() > 1 && word.starts_with('-') ? read_flag(word) : read_parameter(word);
    }
    return arguments_;
  }

 private:
  static constexpr int kParameters = 3;

  void read_parameter(const std::string& word) {
    for (parameter_ = 0; parameter_ < kParameters && !main_[parameter_].format().empty();) ++parameter_;
    if (parameter_ == kParameters)
      refuse("{} takes two sequences and an output file, but '{}' follows them", arguments_.program(), word);
    main_[parameter_].parse(word);
    arguments_.echo.push_back(fmt::format("[-{}] {}", main_[parameter_].name, word));
  }

  /// The flag that `name` spells or alone abbreviates; empty if there is none.
  [[nodiscard]] std::string_view expand(std::string_view name) const {
    std::string_view found;
    if (std::ranges::find(names_, name) != names_.end()) return *std::ranges::find(names_, name);
    for (const std::string_view full : names_) {
      if (!full.starts_with(name)) continue;
      if (!found.empty()) refuse("-{} could mean -{} or -{}; write more of it", name, found, full);
      found = full;
    }
    return found;
  }

  /// The fields that a flag sets. One for a sequence goes by its digit, else by the parameter before it, else to both.
  [[nodiscard]] std::vector<const Option*> fields(std::string_view name, int digit) const {
    std::vector<const Option*> found;
    const auto add = [&](const OptionList& list) {
      if (const auto flag = std::ranges::find(list, name, &Option::name); flag != list.end()) found.push_back(&*flag);
    };
    if (digit == 0 || (digit == 3 && (name == "aformat" || name == "awidth"))) add(main_);
    const int side = digit > 0 ? digit - 1 : std::min(parameter_, 1);
    for (int i = 0; i < 2; ++i) {
      if (side == i || side < 0) add(inputs_[i]);
    }
    return found;
  }

  void read_flag(const std::string& word) {
    const std::size_t equals = word.find('=');
    const std::string spelled = word.substr(0, equals);
    std::string name = lower_case(std::string_view(spelled).substr(spelled.starts_with("--") ? 2 : 1));
    const int digit = !name.empty() && name.back() >= '1' && name.back() <= '9' ? name.back() - '0' : 0;
    if (digit > 0) name.pop_back();
    const bool negated = name.starts_with("no");
    const std::string_view full = expand(std::string_view(name).substr(negated ? 2 : 0));
    const auto options = fields(full, digit);
    if (options.empty() || (negated && options.front()->kind != Option::Kind::flag)) {
      refuse("{0} {1} {2}; see {2} -help", spelled, full.empty() ? "is not a flag of" : "is not supported by biokern's",
             arguments_.program());
    }
    std::optional<std::string> value;
    if (equals != std::string::npos) value = word.substr(equals + 1);
    const bool is_switch = options.front()->kind == Option::Kind::flag;
    if (!value && next_ < words_.size() && (!is_switch || truth_of(words_[next_]))) value = words_[next_++];
    if (is_switch ? value && !truth_of(*value) : !value)
      refuse("{} needs {}", spelled, is_switch ? "Y or N" : "a value");
    for (const Option* option : options) {
      is_switch ? option->set((!value || *truth_of(*value)) != negated)
                : option->parse(full == "aformat" ? lower_case(*value) : *value);
    }
    for (int i = 0; i < kParameters; ++i) parameter_ = options.front() == &main_[i] ? i : parameter_;
    arguments_.echo.push_back(fmt::format("-{}{}{}{}", negated ? "no" : "", full,
                                          digit > 0 ? std::to_string(digit) : "", value ? " " + *value : ""));
  }

  static std::optional<bool> truth_of(std::string_view word) {
    const std::string lower = lower_case(word);
    if (lower == "y" || lower == "yes" || lower == "true" || lower == "t" || lower == "1") return true;
    if (lower == "n" || lower == "no" || lower == "false" || lower == "f" || lower == "0") return false;
    return {};
  }

  const std::vector<std::string>& words_;
  std::size_t next_ = 0;
  /// The latest of asequence, bsequence and outfile to have been given.
  int parameter_ = -1;
  NeedleArguments arguments_;
  OptionList main_ = main_flags(arguments_);
  std::array<OptionList, 2> inputs_{input_flags(arguments_.inputs[0]), input_flags(arguments_.inputs[1])};
  std::vector<std::string_view> names_;
};

}  // namespace

NeedleArguments parse_needle_arguments(const std::vector<std::string>& words, align::Mode mode) {
  return Parser(words, mode).parse();
}

std::string needle_help(align::Mode mode) {
  NeedleArguments arguments{.mode = mode};
  std::string text = fmt::format("{} alignment with the flags, defaults and formats of EMBOSS {}\n\n",
                                 mode == align::Mode::local ? "Local" : "Global", arguments.program());
  const auto list = [&](const OptionList& flags) {
    for (const Option& flag : flags) text += fmt::format("  -{:<13}{}\n", flag.name, flag.help);
  };
  list(main_flags(arguments));
  text +=
      "  --device and --threads work as in every biokern command.\n\nFor one sequence, add 1 or 2, as in -sbegin1:\n";
  list(input_flags(arguments.inputs[0]));
  return text +
         fmt::format(
             "\nExample:\n  biokern {0} -asequence a.fa -bsequence b.fa -gapopen 10 -gapextend 0.5 -outfile out.{0}\n",
             arguments.program());
}

}  // namespace biokern::cli
