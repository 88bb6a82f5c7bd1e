// What a command is. Each registers itself, so adding one touches no other file.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "biokern/core.hpp"

namespace biokern::cli {

/// What `--device` and `--threads` ask for.
struct Resources {
  Device device;
  /// Whether the device was given as cuda:N.
  bool names_gpu = false;
  int threads = 0;
};

[[nodiscard]] OptionList describe(Resources& resources);

/// One invocation: its options are filled in, then it runs. `--device` and `--threads` are already in the context.
class Command {
 public:
  Command() = default;
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  virtual ~Command() = default;

  /// Arguments given by position, in order.
  [[nodiscard]] virtual OptionList positionals() { return {}; }
  [[nodiscard]] virtual OptionList flags() { return {}; }
  /// Throws InvalidInput for exit status 2, anything else for 1. Warnings left in the context are printed.
  virtual void run(Context& context) = 0;

  /// Whether it can be a row of a batch. By default, if it requires `-o`.
  [[nodiscard]] virtual bool fits_batch();
  /// Runs as a row of a batch, which needs a result in `folder`. By default, `run` with that as `-o`.
  virtual void run_into(Context& context, const std::filesystem::path& folder);
  /// If so, `run` gets a context for the CPU, and makes those that compute from `resources`.
  [[nodiscard]] virtual bool makes_own_contexts() const { return false; }

  Resources resources;
  /// The names of the options that the user gave.
  std::vector<std::string> given;
  /// For a command with `own_syntax`: its arguments, without `--device` and `--threads`.
  std::vector<std::string> words;
};

struct CommandInfo {
  /// One word or two: "tumor", "gel detect".
  std::string name;
  std::string summary;
  /// A complete command line, shown by --help.
  std::string example;
  /// The command reads `words` itself, --help too, and also runs when the program is called by its name.
  bool own_syntax = false;
  std::unique_ptr<Command> (*create)() = nullptr;
};

/// Every command, sorted by name.
[[nodiscard]] const std::vector<CommandInfo>& commands();
void add_command(CommandInfo info);

/// `const Registered<Detect> registered({"gel detect", "Summary", "biokern gel detect ..."});` at namespace scope.
template <class T>
struct Registered {
  explicit Registered(CommandInfo info) {
    info.create = []() -> std::unique_ptr<Command> { return std::make_unique<T>(); };
    add_command(std::move(info));
  }
};

/// Writes data to standard output; throws Error if that fails.
void print(std::string_view text);

}  // namespace biokern::cli
