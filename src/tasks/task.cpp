#include "tasks/task.hpp"

namespace biokern::tasks {

const OptionList& Task::positionals() {
  if (!positionals_) positionals_ = describe_positionals();
  return *positionals_;
}

const OptionList& Task::flags() {
  if (!flags_) flags_ = describe_flags();
  return *flags_;
}

bool Task::was_given(std::string_view flag) {
  const Option* found = find_option(flags(), flag);
  return found && found->is_given;
}

}  // namespace biokern::tasks
