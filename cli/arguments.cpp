#include "cli/arguments.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <list>
#include <map>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace biokern::cli {
namespace {

std::string type_name(const Option& option) {
  if (!option.choices.empty()) return fmt::to_string(fmt::join(option.choices, "|"));
  constexpr std::array kNames{"",      "N",       "X",    "TEXT", "PATH", "RANGE", "BOX",
                              "POINT", "SPACING", "LINE", "PIN",  "SIZE", "SHAPE"};
  return kNames.at(static_cast<std::size_t>(option.kind));
}

/// `option` must outlive the parsing.
void add_option(CLI::App& app, const Option& option, bool positional) {
  const auto take = [&option, positional](const std::vector<std::string>& texts) {
    try {
      for (const std::string& text : texts) option.parse(text);
    } catch (const InvalidInput& error) {
      refuse("{}{}", positional ? "" : "--", error.what());
    }
    return true;
  };
  const std::string names = positional ? option.name : (option.name == "output" ? "-o,--" : "--") + option.name;
  if (option.kind == Option::Kind::flag) {
    app.add_flag_function(names, [take](std::int64_t count) { take({count > 0 ? "true" : "false"}); }, option.help);
    return;
  }
  const std::string initial = option.format();
  CLI::Option* added =
      app.add_option(names, take, initial.empty() ? option.help : fmt::format("{} [{}]", option.help, initial));
  added->type_name(type_name(option))->required(option.is_required);
  if (option.is_list) added->expected(1, -1)->allow_extra_args(positional);
}

/// Takes the common flags out of `words`, and leaves the rest to the command.
std::unique_ptr<Command> with_own_syntax(std::unique_ptr<Command> command, const std::vector<std::string>& words) {
  const OptionList common = describe(command->resources);
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto sides = split(words[i], '=');
    const auto flag =
        std::ranges::find_if(common, [&](const Option& option) { return "--" + option.name == sides[0]; });
    if (flag == common.end()) {
      command->words.push_back(words[i]);
    } else if (sides.size() == 1 && i + 1 == words.size()) {
      refuse("{} needs a value", words[i]);
    } else {
      flag->parse(sides.size() > 1 ? sides[1] : words[++i]);
    }
  }
  return command;
}

/// The subcommand for `info`, below the group that its first word names if it has two.
CLI::App& add_subcommand(CLI::App& app, std::map<std::string, CLI::App*>& groups, const tasks::Task::About& info) {
  const auto path = split(info.name, ' ');
  const std::string footer = fmt::format("Example:\n  {}", info.example);
  CLI::App* parent = &app;
  if (path.size() > 1) {
    CLI::App*& group = groups[std::string(path[0])];
    if (!group) {
      group = app.add_subcommand(std::string(path[0]))->require_subcommand(1)->footer(footer);
    }
    const std::string listed = group->get_description();
    group->description(fmt::format("{}{}", listed.empty() ? "One of: " : listed + ", ", path[1]));
    parent = group;
  }
  return *parent->add_subcommand(std::string(path.back()), std::string(info.summary))->footer(footer);
}

Commands all_commands() {
  Commands commands;
  for (const auto add : {add_task_commands, add_file_commands, add_needle_command, add_batch_command}) add(commands);
  std::ranges::sort(commands, {}, [](const std::unique_ptr<Command>& command) { return command->about.name; });
  return commands;
}

}  // namespace

std::unique_ptr<Command> parse_arguments(std::vector<std::string> words) {
  const std::string program = std::filesystem::path(words.front()).filename();
  words.erase(words.begin());
  Commands commands = all_commands();
  for (std::unique_ptr<Command>& command : commands) {
    if (!command->has_own_syntax()) continue;
    if (program == command->about.name) return with_own_syntax(std::move(command), words);
    if (!words.empty() && words.front() == command->about.name)
      return with_own_syntax(std::move(command), {words.begin() + 1, words.end()});
  }

  CLI::App app("Published biomedical methods on tuned CPU and CUDA back ends. For research use only.", "biokern");
  app.set_version_flag("--version", fmt::format("biokern {}", version()));
  app.footer("Example:\n  biokern demo -o demo");
  app.get_formatter()->column_width(34);
  std::map<std::string, CLI::App*> groups;
  std::vector<std::pair<CLI::App*, std::unique_ptr<Command>>> candidates;
  std::list<OptionList> kept;
  for (std::unique_ptr<Command>& command : commands) {
    CLI::App& subcommand = add_subcommand(app, groups, command->about);
    const auto add = [&](const OptionList& options, bool positional) {
      for (const Option& option : options) add_option(subcommand, option, positional);
    };
    tasks::Task* task = command->task();
    add(task ? task->positionals() : kept.emplace_back(command->positionals()), true);
    add(kept.emplace_back(command->flags()), false);
    if (task) add(task->flags(), false);
    add(kept.emplace_back(describe(command->resources)), false);
    candidates.emplace_back(&subcommand, std::move(command));
  }
  app.require_subcommand(0, 1);
  const std::string first_word = words.empty() ? "" : words.front();
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return {};
  } catch (const CLI::ParseError& error) {
    if (app.get_subcommands().empty()) refuse("'{}' is not a command; see biokern --help", first_word);
    std::string name = "biokern";
    for (const CLI::App* level = &app; !level->get_subcommands().empty();) {
      level = level->get_subcommands().front();
      name += " " + level->get_name();
    }
    refuse("{}; see {} --help", error.what(), name);
  }
  for (auto& [subcommand, command] : candidates) {
    if (subcommand->parsed()) return std::move(command);
  }
  refuse("name a command\n\n{}", app.help());
}

}  // namespace biokern::cli
