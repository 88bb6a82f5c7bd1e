// The tasks that leave a result folder. Each is a command, a row of a batch, and a call from Python.
#pragma once

#include <memory>

#include "tasks/task.hpp"

namespace biokern::tasks {

/// A fresh one of each.
[[nodiscard]] std::vector<std::unique_ptr<Task>> every_task();
/// Throws InvalidInput, listing the names that there are.
[[nodiscard]] std::unique_ptr<Task> make_task(std::string_view name);

}  // namespace biokern::tasks
