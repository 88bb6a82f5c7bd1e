// What a command is: an adapter from the words of a command line to a task.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tasks/task.hpp"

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
  explicit Command(const tasks::Task::About& facts) : about(facts) {}
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  virtual ~Command() = default;

  /// The task whose options it takes beside its own.
  [[nodiscard]] virtual tasks::Task* task() { return nullptr; }
  /// Arguments given by position, in order.
  [[nodiscard]] virtual OptionList positionals() { return {}; }
  [[nodiscard]] virtual OptionList flags() { return {}; }
  /// Throws InvalidInput for exit status 2, anything else for 1. Warnings left in the context are printed.
  virtual void run(Context& context) = 0;

  /// If so, `run` gets a context for the CPU, and makes those that compute from `resources`.
  [[nodiscard]] virtual bool makes_own_contexts() const { return false; }
  /// If so, it reads `words` itself, --help too, and also runs when the program is called by its name.
  [[nodiscard]] virtual bool has_own_syntax() const { return false; }

  const tasks::Task::About about;
  Resources resources;
  /// For a command with its own syntax: its arguments, without `--device` and `--threads`.
  std::vector<std::string> words;
};

using Commands = std::vector<std::unique_ptr<Command>>;

/// One for each task of the catalogue, and the demo.
void add_task_commands(Commands& commands);
/// `info` and `convert`.
void add_file_commands(Commands& commands);
void add_needle_command(Commands& commands);
void add_batch_command(Commands& commands);

/// Writes data to standard output; throws Error if that fails.
void print(std::string_view text);

}  // namespace biokern::cli
