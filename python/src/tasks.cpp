#include "python/src/tasks.hpp"

#include "tasks/catalogue.hpp"

namespace biokern::python {
namespace {

/// Boxes and ranges, whose slices may be open or count from the end.
using Deferred = std::vector<std::pair<const Option*, nb::handle>>;

Deferred store_keywords(const Dict& keywords, tasks::Task& task, const OptionList& others) {
  Deferred deferred;
  for (const auto [keyword, value] : keywords) {
    const Option& option = option_for(nb::cast<std::string_view>(keyword), {&task.flags(), &others});
    if (value.is_none()) continue;
    if ((option.kind == Option::Kind::box || option.kind == Option::Kind::range) && !nb::isinstance<nb::str>(value)) {
      deferred.emplace_back(&option, value);
    } else {
      store(option, value);
    }
  }
  return deferred;
}

void read_and_compute(Worker& worker, tasks::Run& run, tasks::Task& task, const Deferred& deferred,
                      const std::function<void(Shape)>& after_read) {
  worker.perform([&] {
    run.read();
    if (after_read || !deferred.empty()) {
      const Shape grid = task.grid(worker.context);
      const nb::gil_scoped_acquire gil;
      // Where ranges count frames, a box lies within one.
      const bool has_frames = std::ranges::count(task.flags(), Option::Kind::range, &Option::kind) > 0;
      for (const auto& [option, value] : deferred)
        store(*option, value, has_frames && option->kind == Option::Kind::box ? Shape{grid.x, grid.y} : grid);
      if (after_read) after_read(grid);
    }
    run.compute();
  });
}

Dict run_by_name(Worker& worker, std::string_view command, const std::vector<io::Path>& inputs, const Dict& keywords) {
  const auto task = tasks::make_task(command);
  const OptionList& positionals = task->positionals();
  if (inputs.size() > positionals.size() && (positionals.empty() || !positionals.back().is_list))
    refuse("{} takes at most {} inputs, but {} were given", command, positionals.size(), inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i)
    positionals[std::min(i, positionals.size() - 1)].parse(inputs[i].string());
  for (const Option& option : positionals) {
    if (option.is_required && !option.is_given) refuse("{} needs the input {}", command, option.name);
  }
  for (const Option& option : task->flags()) {
    const std::string keyword = keyword_of(option.name);
    if (option.is_required && keywords.get(keyword.c_str(), nb::none()).is_none())
      throw nb::type_error(fmt::format("{} needs the keyword {}", command, keyword).c_str());
  }
  return perform(worker, *task, keywords);
}

}  // namespace

tasks::Source source_of(nb::handle given, const char* name) {
  if (given.is_none()) return {};
  if (!nb::isinstance<nb::tuple>(given)) return {nb::cast<io::Path>(given)};
  const nb::object values = given[0];
  const nb::object header = given[1];
  tasks::Source source;
  if (nb::isinstance<Pixels>(values)) {
    const auto& pixels = nb::cast<const Pixels&>(values);
    io::Header& facts = source.array.emplace(io::Array{header_of(header, pixels.scalar(), pixels.shape())});
    if (facts.shape.size() > 3) io::require_volume(facts);
    const auto placed = [&]<class T>(ImageView<const T> view) {
      view.spacing_mm = facts.geometry.spacing_mm;
      source.in_place = view;
    };
    if (facts.scalar == io::Scalar::f32) {
      placed(pixels.view<float>());
    } else {
      facts.channels == 3 ? placed(pixels.view<Rgb>()) : placed(pixels.view<std::uint8_t>());
    }
  } else {
    source.array = array_of(values, header);
  }
  if (source.array->format.empty()) source.array->source = name;
  return source;
}

Dict perform(Worker& worker, tasks::Task& task, const Dict& keywords, const std::function<void(Shape)>& after_read) {
  tasks::Output output;
  const bool may_save =
      keywords.contains("output") || keywords.contains("no_report") || keywords.contains("identifiable");
  const OptionList saving = may_save ? describe(output, task) : OptionList{};
  const Deferred deferred = store_keywords(keywords, task, saving);
  const bool saves = may_save && saving.front().is_given;
  std::optional<tasks::Run> run;
  writing([&] { run.emplace(worker.context, task, saves ? std::optional(output) : std::nullopt); });
  read_and_compute(worker, *run, task, deferred, after_read);
  if (saves) writing([&] { worker.perform([&] { run->save(); }); });
  return named({{"summary", from_json(run->summary)},
                {"settings", to_dict(task.flags())},
                {"device", text_of(to_string(worker.context.used_device()))}});
}

void start(Worker& worker, tasks::Task& task, const Dict& keywords, const std::function<void(Shape)>& after_read) {
  tasks::Run run(worker.context, task);
  read_and_compute(worker, run, task, store_keywords(keywords, task, {}), after_read);
}

void bind_tasks(nb::module_& module) {
  module.def("run", run_by_name);
  module.def("options_of",
             [](std::string_view command) { return descriptions_of(tasks::make_task(command)->flags()); });
  module.def("text_of_option", [](std::string_view command, std::string_view keyword, Any value) {
    const auto task = tasks::make_task(command);
    const Option& option = option_for(keyword, {&task->flags()});
    store(option, value);
    return option.format();
  });
  module.def("parse_option", [](std::string_view command, std::string_view keyword, std::string_view text) {
    const auto task = tasks::make_task(command);
    const Option& option = option_for(keyword, {&task->flags()});
    option.parse(text);
    // A notation may round when it is written back.
    return option.kind > Option::Kind::path ? to_python(text_of(text)) : setting_of(option);
  });
}

}  // namespace biokern::python
