// Running a task from Python.
#pragma once

#include "python/src/keywords.hpp"
#include "tasks/run.hpp"

namespace biokern::python {

/// From what `Call.source` gives: a path, or values with their header. Those must outlive the source. Messages call
/// values that came from no file by `name`.
[[nodiscard]] tasks::Source source_of(nb::handle given, const char* name);

/// Stores `keywords`, reads and computes; with the keyword `output`, also saves. `after_read` gets the task's grid.
/// Returns the `summary`, `settings` and `device` of result.json.
[[nodiscard]] Dict perform(Worker& worker, tasks::Task& task, const Dict& keywords,
                           const std::function<void(Shape)>& after_read = {});
/// The same for a task that lives on, and has nothing to save.
void start(Worker& worker, tasks::Task& task, const Dict& keywords, const std::function<void(Shape)>& after_read = {});

/// Publishes the task's flags, with `output` and `no_report`.
template <class Task>
void publish_task(nb::module_& module, const char* name, std::initializer_list<std::string_view> own = {}) {
  Task task;
  tasks::Output output;
  publish(module, name, task.flags() + describe(output, task), own);
}

}  // namespace biokern::python
