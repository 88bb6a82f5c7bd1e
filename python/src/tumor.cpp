// Tumour segmentation, its sessions and its prompts.
#include "tasks/tumor/tumor.hpp"

#include "python/src/prompts.hpp"
#include "python/src/tasks.hpp"
#include "tasks/tumor/session.hpp"

namespace biokern::python {
namespace {

/// Of a `biokern.tumor.PromptFile`, without its lesions. An empty shape fits any image.
io::PromptFile settings_in(nb::handle file) {
  const auto shape = field<std::vector<Index>>(file, "shape");
  return {shape.empty() ? Shape{} : shape_of(shape),
          value_of<Spacing>("spacing", file.attr("spacing")),
          options_from<tumor::Options>(field<Dict>(file, "options")),
          {},
          field<Index>(file, "channels")};
}

/// The arguments of a `biokern.tumor.PromptFile`.
Dict to_fields(const io::PromptFile& file) {
  return named({{"lesions", to_python(each(file.lesions, prompt_tuple))},
                {"shape", pack(file.shape.z, file.shape.y, file.shape.x)},
                {"spacing", to_python(to_tuple(file.spacing_mm))},
                {"options", settings_of(file.options)},
                {"channels", to_python(file.channels)}});
}

int rank_of(const tasks::Prompting& task) { return task.scan.header.shape.size() == 2 ? 2 : 3; }

/// Those of a `biokern.tumor.Result` that a session has too.
Dict to_fields(const tasks::Prompting& task, const tumor::Result& result, const Table& lesions, const Dict& record) {
  nb::list parts;
  for (const tumor::Lesion& lesion : result.lesions) {
    parts.append(named({{"box", slices_of(lesion.box, rank_of(task))},
                        {"mask", share(lesion.mask, rank_of(task))},
                        {"settings", settings_of(lesion.settings)}}));
  }
  return named({{"lesions", to_dict(lesions)},
                {"parts", parts},
                {"prompt", to_fields(task.prompt)},
                {"grid", to_dict(task.scan.header.geometry)}},
               record);
}

/// Gives the task its inputs, and returns what completes them once the image's shape is known. `stored` is a
/// `biokern.tumor.PromptFile`, or None.
std::function<void(Shape)> prompt(tasks::Prompting& task, Any image, Any channels, Any seeds, Any stored) {
  task.image = source_of(image, "image");
  for (const nb::handle channel : channels) task.channel_arrays.push_back(source_of(channel, "channel"));
  task.marks.seeds = source_of(seeds, "seeds");
  if (stored.is_none()) return {};
  task.stored = settings_in(stored);
  return [&task, &stored](Shape grid) { task.stored.lesions = prompts_of(stored.attr("lesions"), grid); };
}

/// The boxes and masks alone, borrowed from pairs of them.
std::vector<tumor::Lesion> lesions_of(const std::vector<std::pair<nb::any, nb::any>>& pairs) {
  std::vector<tumor::Lesion> lesions;
  for (const auto& [box, mask] : pairs) {
    lesions.push_back({*value_of<std::optional<Box>>("box", box), borrow_image<std::uint8_t>(mask)});
    require_same_shape(lesions.back().mask.shape(), "the mask", lesions.back().box.shape(), "its box");
  }
  return lesions;
}

Dict segment(Worker& worker, Any image, Any channels, Any seeds, Any stored, const Dict& keywords) {
  tasks::Tumor task;
  const Dict record = perform(worker, task, keywords, prompt(task, image, channels, seeds, stored));
  record["mask"] = share(task.result.mask, rank_of(task), &worker.context);
  record["response"] = to_dict(task.follow_up.response);
  return to_fields(task, task.result, task.lesions, record);
}

nb::any compare(Worker& worker, Any mask, Any header, const std::vector<std::pair<nb::any, nb::any>>& lesions,
                Any given, bool resample, const Dict& keywords) {
  const tumor::Result found{borrow_image<std::uint8_t>(mask), lesions_of(lesions)};
  const io::Header grid = array_of(mask, header);
  auto truth = options_from<tasks::Truth>(keywords);
  truth.source = source_of(given, "truth");
  return from_json(tasks::summary_of(worker.run([&] {
    const auto wanted = truth.read(worker.context, {grid, resample});
    return found.lesions.empty() ? tumor::compare(found.mask, wanted.pixels)
                                 : tumor::compare(worker.context, found, wanted.pixels);
  })));
}

void bind_session(nb::module_& module) {
  using namespace nb::literals;
  using Session = tasks::TumorSession;
  publish(module, "Session", Session().flags(), {"prompt", "seeds", "spacing", "channel"});
  nb::class_<Session>(module, "Session")
      .def(nb::init<>())
      .def(
          "start",
          [](Session& self, Worker& worker, Any image, Any channels, Any seeds, Any stored, const Dict& keywords) {
            start(worker, self, keywords, prompt(self, image, channels, seeds, stored));
          },
          "worker"_a, "image"_a, "channels"_a, "seeds"_a.none(), "stored"_a.none(), "keywords"_a,
          nb::keep_alive<1, 2>())
      .def("correct", [](Session& self, Worker& worker,
                         const StrokeTuple& stroke) { worker.perform([&] { self.correct(stroke_of(stroke)); }); })
      .def("undo", [](Session& self, Worker& worker) { worker.perform([&] { self.undo(); }); })
      .def("mask",
           [](const Session& self, Worker& worker, bool on_gpu) {
             const Memory memory = on_gpu ? Memory::device : Memory::host;
             return share(worker.run([&] { return self.mask(worker.context, memory); }), rank_of(self),
                          &worker.context);
           })
      .def("fields", [](Session& self) {
        return to_fields(self, self.result, self.lesions,
                         named({{"summary", from_json(self.summary())}, {"settings", to_dict(self.flags())}}));
      });
}

void bind_prompts(nb::module_& module) {
  using namespace nb::literals;
  module.def("draw_stroke", [](const std::vector<Index>& shape, std::string_view label, Any points, double width) {
    const Line path = value_of<std::vector<Line>>("points", points).at(0);
    return stroke_tuple(tumor::draw_stroke(shape_of(shape), io::parse_label(label), path, width));
  });
  module.def("strokes_of", [](Worker& worker, const Pixels& seeds) {
    return each(worker.run([&] { return tumor::strokes_of(worker.context, seeds.view<tumor::Seed>()); }), stroke_tuple);
  });
  module.def(
      "read_prompt",
      [](const io::Path& path, Any spacing, const SpacingTuple& image_mm) {
        return to_fields(
            io::read_prompt(path, value_of<Spacing>("spacing", spacing), io::kMaxNesting, spacing_of(image_mm)));
      },
      "path"_a, "spacing"_a.none(), "image_spacing"_a);
  module.def("write_prompt", [](Worker& worker, const io::Path& path, Any stored) {
    io::PromptFile file = settings_in(stored);
    file.lesions = prompts_of(stored.attr("lesions"), file.shape);
    worker.save(path, [&](const io::Path& staged) { io::write_prompt(staged, file); });
  });
}

}  // namespace

void bind_tumor(nb::module_& module) {
  using namespace nb::literals;
  publish_task<tasks::Tumor>(module, "Tumor", {"prompt", "seeds", "spacing", "channel"});
  publish<tasks::Marks>(module, "TumorMarks");
  publish<tumor::Options>(module, "TumorMethod");
  bind_session(module);
  bind_prompts(module);
  module.def("tumor_segment", segment, "worker"_a, "image"_a, "channels"_a, "seeds"_a.none(), "stored"_a.none(),
             "keywords"_a);
  module.def("tumor_compare", compare);
  module.def("tumor_surface", [](Worker& worker, const std::vector<std::pair<nb::any, nb::any>>& pairs, Any header) {
    const auto lesions = lesions_of(pairs);
    const Geometry geometry = geometry_of(header);
    return to_arrays(worker.run([&] { return tumor::surface(lesions, geometry); }));
  });
}

}  // namespace biokern::python
