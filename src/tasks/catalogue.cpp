#include "tasks/catalogue.hpp"

#include <fmt/format.h>

#include "tasks/align/align.hpp"
#include "tasks/align/simulate.hpp"
#include "tasks/cgra/nw.hpp"
#include "tasks/cgra/sweep.hpp"
#include "tasks/gel/compare.hpp"
#include "tasks/gel/detect.hpp"
#include "tasks/gel/simulate.hpp"
#include "tasks/lumen/lumen.hpp"
#include "tasks/lumen/simulate.hpp"
#include "tasks/maxflow/maxflow.hpp"
#include "tasks/strain/simulate.hpp"
#include "tasks/strain/strain.hpp"
#include "tasks/tumor/simulate.hpp"
#include "tasks/tumor/tumor.hpp"

namespace biokern::tasks {
namespace {

template <class... Tasks>
std::vector<std::unique_ptr<Task>> one_of_each() {
  std::vector<std::unique_ptr<Task>> all;
  (all.push_back(std::make_unique<Tasks>()), ...);
  return all;
}

}  // namespace

std::vector<std::unique_ptr<Task>> every_task() {
  return one_of_each<Align, CgraNw, CgraRun, CgraSweep, GelCompare, GelDetect, Lumen, Maxflow, SimulateCt, SimulateGel,
                     SimulatePullback, SimulateRf, SimulateSequences, Strain, Tumor>();
}

std::unique_ptr<Task> make_task(std::string_view name) {
  std::vector<std::string_view> names;
  for (std::unique_ptr<Task>& task : every_task()) {
    if (task->about.name == name) return std::move(task);
    names.push_back(task->about.name);
  }
  refuse("the command is '{}' but must be one of {}", name, fmt::join(names, ", "));
}

}  // namespace biokern::tasks
