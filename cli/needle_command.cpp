// `biokern needle`.
#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/needle_arguments.hpp"

namespace biokern::cli {
namespace {

class Needle : public Command {
 public:
  Needle()
      : Command({"needle", "Align with the flags, defaults and formats of EMBOSS needle",
                 "biokern needle -asequence a.fa -bsequence b.fa -outfile out.needle"}) {}

  [[nodiscard]] bool has_own_syntax() const override { return true; }

  void run(Context& context) override {
    const tasks::NeedleArguments arguments = parse_needle_arguments(words);
    if (arguments.help) return print(needle_help());
    if (arguments.version) return print(fmt::format("biokern {}, as EMBOSS:6.6.0.0\n", version()));
    tasks::needle(context, arguments, print);
  }
};

}  // namespace

void add_needle_command(Commands& commands) { commands.push_back(std::make_unique<Needle>()); }

}  // namespace biokern::cli
