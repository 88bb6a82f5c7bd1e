// The commands that run a task. Most fill a result folder; `align` and `maxflow` print instead.
#include "cli/command.hpp"
#include "tasks/align/align.hpp"
#include "tasks/catalogue.hpp"
#include "tasks/demo/demo.hpp"
#include "tasks/maxflow/maxflow.hpp"
#include "tasks/run.hpp"

namespace biokern::cli {
namespace {

template <class Task>
class TaskCommand : public Command {
 public:
  explicit TaskCommand(std::unique_ptr<Task> task = std::make_unique<Task>())
      : Command(task->about), own(std::move(task)) {}

  tasks::Task* task() override { return own.get(); }

 protected:
  std::unique_ptr<Task> own;
};

class FolderCommand : public TaskCommand<tasks::Task> {
 public:
  using TaskCommand::TaskCommand;

  OptionList flags() override { return describe(output, *own); }
  void run(Context& context) override { tasks::Run(context, *own, output).perform(); }

 protected:
  tasks::Output output;
};

class Demo : public FolderCommand {
 public:
  Demo() : FolderCommand(std::make_unique<tasks::Demo>()) {}

  void run(Context& context) override {
    FolderCommand::run(context);
    fmt::print(stderr, "Open {}\n", (output.folder / "report.html").string());
  }
};

class Maxflow : public TaskCommand<tasks::Maxflow> {
 public:
  void run(Context& context) override {
    tasks::Run(context, *own).perform();
    print(own->solution());
  }
};

class Align : public TaskCommand<tasks::Align> {
 public:
  OptionList flags() override {
    return {option("output", own->file, "Write to this file, whole or not at all, instead of standard output")};
  }

  void run(Context& context) override {
    own->standard_output = print;
    tasks::Run(context, *own).perform();
    if (own->was_given("match") || own->was_given("matrix")) return;
    const align::Options& used = own->job.options;
    fmt::print(stderr, "biokern: scored with {} --gap-open {} --gap-extend {}\n",
               used.match ? fmt::format("--match {} --mismatch {}{}", *used.match, *used.mismatch,
                                        used.ambiguity == align::Ambiguity::iupac ? " --ambiguity iupac" : "")
                          : "--matrix " + used.matrix,
               *used.gap_open, *used.gap_extend);
  }
};

}  // namespace

void add_task_commands(Commands& commands) {
  commands.push_back(std::make_unique<Align>());
  commands.push_back(std::make_unique<Demo>());
  commands.push_back(std::make_unique<Maxflow>());
  for (std::unique_ptr<tasks::Task>& task : tasks::every_task()) {
    const auto has_name = [&](const auto& command) { return command->about.name == task->about.name; };
    if (std::ranges::none_of(commands, has_name)) commands.push_back(std::make_unique<FolderCommand>(std::move(task)));
  }
}

}  // namespace biokern::cli
