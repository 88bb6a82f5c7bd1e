// Tumour segmentation, its sessions and its prompts.
#include "biokern/io/tumor.hpp"

#include "io/summaries.hpp"
#include "io/tumor/flags.hpp"
#include "python/src/prompts.hpp"
#include "tumor/labels.hpp"

namespace biokern::python {
namespace {

/// Each lesion's box, mask and settings, and the table of all.
nb::any to_tuples(const tumor::Result& result, int rank) {
  nb::list lesions;
  for (const tumor::Lesion& lesion : result.lesions) {
    lesions.append(pack(to_string(lesion.box), share(lesion.mask, rank), settings_of(lesion.settings)));
  }
  return pack(lesions, to_dict(tumor::to_table(result)));
}

/// The boxes and masks alone, borrowed from pairs of them.
std::vector<tumor::Lesion> lesions_of(const std::vector<std::pair<std::string, nb::any>>& pairs) {
  std::vector<tumor::Lesion> lesions;
  for (const auto& [box, mask] : pairs) {
    lesions.push_back({parse_box(box), borrow_image<std::uint8_t>(mask)});
    require_same_shape(lesions.back().mask.shape(), "the mask", lesions.back().box.shape(), "its box");
  }
  return lesions;
}

nb::any segment(Worker& worker, const Pixels& image, const std::vector<PromptTuple>& tuples, const Dict& keywords) {
  const auto options = options_from<tumor::Options>(keywords);
  const auto prompts = each(tuples, prompt_of);
  const tumor::Result result =
      worker.run([&] { return tumor::segment(worker.context, image.view<float>(), prompts, options); });
  return pack(share(result.mask, image.rank(), &worker.context), to_tuples(result, image.rank()));
}

void bind_session(nb::module_& module) {
  using tumor::Session;
  nb::class_<Session>(module, "Session")
      .def(
          "__init__",
          [](Session* self, Worker& worker, const Pixels& image, const PromptTuple& prompt, const Dict& keywords) {
            const auto options = options_from<tumor::Options>(keywords);
            new (self) Session(
                worker.run([&] { return Session(worker.context, image.view<float>(), prompt_of(prompt), options); }));
          },
          nb::keep_alive<1, 2>())
      .def("correct", [](Session& self, Worker& worker,
                         const StrokeTuple& stroke) { worker.perform([&] { self.correct(stroke_of(stroke)); }); })
      .def("undo", [](Session& self, Worker& worker) { worker.perform([&] { self.undo(); }); })
      .def("mask",
           [](const Session& self, Worker& worker, const std::vector<Index>& shape, bool on_gpu) {
             const auto mask = worker.run([&] {
               return tumor::mask_of(worker.context, {&self.lesion(), 1}, shape_of(shape),
                                     on_gpu ? Memory::device : Memory::host);
             });
             return share(mask, static_cast<int>(shape.size()), &worker.context);
           })
      .def("prompt", [](const Session& self) { return prompt_tuple(self.prompt()); })
      .def("lesions", [](const Session& self, int rank) {
        const tumor::Lesion& lesion = self.lesion();
        tumor::Result result;
        result.lesions.push_back(
            {lesion.box, Image<std::uint8_t>::copy_of(lesion.mask), lesion.measurements, lesion.settings});
        return to_tuples(result, rank);
      });
}

void bind_prompts(nb::module_& module) {
  module.def("draw_stroke", [](const std::vector<Index>& shape, bool is_object,
                               const std::vector<std::tuple<Index, double, double>>& points, double width) {
    std::vector<tumor::SlicePoint> path;
    path.reserve(points.size());
    for (const auto& [z, y, x] : points) path.push_back({x, y, z});
    return stroke_tuple(
        tumor::draw_stroke(shape_of(shape), is_object ? tumor::Seed::object : tumor::Seed::background, path, width));
  });
  module.def("strokes_of", [](Worker& worker, const Pixels& seeds) {
    return each(worker.run([&] { return tumor::strokes_of(worker.context, seeds.view<tumor::Seed>()); }), stroke_tuple);
  });
  module.def("add_prompts",
             [](const std::vector<PromptTuple>& stored, const Dict& keywords, const std::vector<StrokeTuple>& painted,
                const std::vector<Index>& shape, const SpacingTuple& spacing) {
               auto lesions = each(stored, prompt_of);
               io::add_prompts(lesions, options_from<io::PromptFlags>(keywords), each(painted, stroke_of),
                               shape_of(shape), spacing_of(spacing));
               return each(lesions, prompt_tuple);
             });
  module.def("read_prompt", [](const io::Path& path, const SpacingTuple& spacing) {
    const io::PromptFile file = io::read_prompt(path, spacing_of(spacing));
    return pack(each(file.lesions, prompt_tuple), pack(file.shape.z, file.shape.y, file.shape.x),
                to_tuple(file.spacing_mm), settings_of(file.options));
  });
  module.def("write_prompt", [](Worker& worker, const io::Path& path, const std::vector<PromptTuple>& lesions,
                                const std::vector<Index>& shape, const SpacingTuple& spacing, const Dict& keywords) {
    const io::PromptFile file{shape_of(shape), spacing_of(spacing), options_from<tumor::Options>(keywords),
                              each(lesions, prompt_of)};
    worker.save(path, [&](const io::Path& staged) { io::write_prompt(staged, file); });
  });
}

}  // namespace

void bind_tumor(nb::module_& module) {
  publish<tumor::Options>(module, "Tumor");
  publish<io::PromptFlags>(module, "Prompt");
  bind_session(module);
  bind_prompts(module);
  module.def("tumor_segment", segment);
  module.def("tumor_compare", [](Worker& worker, Any mask, const std::vector<std::pair<std::string, nb::any>>& lesions,
                                 Any truth, const SpacingTuple& spacing) {
    const tumor::Result result{borrow_image<std::uint8_t>(mask), lesions_of(lesions)};
    Image<std::uint8_t> wanted = borrow_image<std::uint8_t>(truth);
    wanted.spacing_mm = spacing_of(spacing);
    return from_json(io::summary_of(worker.run([&] {
      return result.lesions.empty() ? tumor::compare(result.mask, wanted)
                                    : tumor::compare(worker.context, result, wanted);
    })));
  });
  module.def("tumor_surface",
             [](Worker& worker, const std::vector<std::pair<std::string, nb::any>>& pairs, Any header) {
               const auto lesions = lesions_of(pairs);
               const Geometry geometry = geometry_of(header);
               return to_arrays(worker.run([&] { return tumor::surface(lesions, geometry); }));
             });
}

}  // namespace biokern::python
