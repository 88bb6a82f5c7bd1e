// The phantoms, in the types that `biokern simulate` writes them in.
#include "tasks/align/simulate.hpp"

#include "python/src/prompts.hpp"
#include "python/src/tasks.hpp"
#include "tasks/gel/simulate.hpp"
#include "tasks/lumen/simulate.hpp"
#include "tasks/strain/simulate.hpp"
#include "tasks/tumor/simulate.hpp"

namespace biokern::python {
namespace {

Dict to_fields(const tasks::SimulateGel& task) {
  nb::list scans;
  for (const auto& [image, name, group] : task.scans)
    scans.append(named({{"image", share(image)}, {"name", text_of(name)}, {"group", text_of(group)}}));
  return named({{"scans", scans}, {"truth", to_dict(task.truth)}});
}

Dict to_fields(const tasks::SimulateCt& task) {
  return named(
      {{"image", share(task.image)}, {"truth", share(task.truth)}, {"prompt", to_python(prompt_tuple(task.prompt))}});
}

Dict to_fields(const tasks::SimulatePullback& task) {
  io::Array frames = task.frames;
  frames.shape = {frames.extent().z, frames.extent().y, frames.extent().x};
  return named({{"frames", share(frames)}, {"lumen", share(task.true_lumen, 3)}, {"truth", to_dict(task.truth)}});
}

Dict to_fields(const tasks::SimulateRf& task) {
  return named({{"frames", share(task.frames, 3)},
                {"spacing", to_python(to_tuple(task.frames.spacing_mm))},
                {"axial", share(task.axial, 2)},
                {"lateral", share(task.lateral, 2)}});
}

Dict to_fields(const tasks::SimulateSequences& task) {
  const auto records = [](const std::vector<io::Sequence>& sequences) {
    nb::list pairs;
    for (const io::Sequence& sequence : sequences) pairs.append(pack(sequence.id, sequence.letters));
    return pairs;
  };
  return named(
      {{"queries", records(task.queries)}, {"targets", records(task.targets)}, {"truth", to_python(task.truth)}});
}

template <class Task>
void bind(nb::module_& module, const char* function, const char* group,
          std::initializer_list<std::string_view> own = {}) {
  publish_task<Task>(module, group, own);
  module.def(function, [](Worker& worker, const Dict& keywords) {
    Task task;
    static_cast<void>(perform(worker, task, keywords));
    return to_fields(task);
  });
}

}  // namespace

void bind_simulate(nb::module_& module) {
  bind<tasks::SimulateGel>(module, "simulate_gel", "SimulateGel", {"replicates"});
  bind<tasks::SimulateCt>(module, "simulate_ct", "SimulateCt");
  bind<tasks::SimulatePullback>(module, "simulate_pullback", "SimulatePullback", {"sepia"});
  bind<tasks::SimulateRf>(module, "simulate_rf", "SimulateRf");
  bind<tasks::SimulateSequences>(module, "simulate_sequences", "SimulateSequences");
}

}  // namespace biokern::python
