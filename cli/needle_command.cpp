// `biokern needle` and `biokern water`.
#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/needle_arguments.hpp"

namespace biokern::cli {
namespace {

class Needle : public Command {
 public:
  Needle(const tasks::Task::About& facts, align::Mode mode) : Command(facts), mode_(mode) {}

  [[nodiscard]] bool has_own_syntax() const override { return true; }

  void run(Context& context) override {
    const tasks::NeedleArguments arguments = parse_needle_arguments(words, mode_);
    if (arguments.help) return print(needle_help(mode_));
    if (arguments.version) return print(fmt::format("biokern {}, as EMBOSS:6.6.0.0\n", version()));
    tasks::needle(context, arguments, print);
  }

 private:
  align::Mode mode_;
};

}  // namespace

void add_needle_command(Commands& commands) {
  commands.push_back(std::make_unique<Needle>(
      tasks::Task::About{"needle", "Align with the flags, defaults and formats of EMBOSS needle",
                         "biokern needle -asequence a.fa -bsequence b.fa -outfile out.needle"},
      align::Mode::global));
  commands.push_back(std::make_unique<Needle>(
      tasks::Task::About{"water", "Align locally with the flags, defaults and formats of EMBOSS water",
                         "biokern water -asequence a.fa -bsequence b.fa -outfile out.water"},
      align::Mode::local));
}

}  // namespace biokern::cli
