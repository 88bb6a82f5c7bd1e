// Lumen segmentation and its corrections.
#include "tasks/lumen/lumen.hpp"

#include "python/src/tasks.hpp"

namespace biokern::python {
namespace {

/// Pins as frame, y and x; the excluded frames; the range; the accepted frames; and the references.
using CorrectionsTuple = std::tuple<std::vector<std::tuple<Index, double, double>>, std::vector<Index>,
                                    std::optional<std::pair<Index, Index>>, std::vector<Index>, std::vector<Index>>;
using PolarTuple = std::tuple<double, double, bool, std::vector<Index>, std::vector<Index>, std::vector<Index>>;

lumen::Corrections corrections_of(const CorrectionsTuple& tuple) {
  const auto& [pins, excluded, range, accepted, references] = tuple;
  lumen::Corrections corrections{.excluded = excluded, .accepted = accepted, .references = references};
  for (const auto& [frame, y, x] : pins) corrections.pins.push_back({frame, {x, y}});
  if (range) corrections.range = Range{range->first, range->second};
  return corrections;
}

CorrectionsTuple corrections_tuple(const lumen::Corrections& corrections) {
  CorrectionsTuple tuple{{}, corrections.excluded, {}, corrections.accepted, corrections.references};
  for (const auto& [frame, point] : corrections.pins) std::get<0>(tuple).emplace_back(frame, point.y, point.x);
  if (corrections.range) std::get<2>(tuple) = {corrections.range->begin, corrections.range->end};
  return tuple;
}

Dict segment(Worker& worker, Any pullback, const CorrectionsTuple& stored, const Dict& keywords) {
  tasks::Lumen task;
  task.source = source_of(pullback, "pullback");
  task.stored = corrections_of(stored);
  const Dict record = perform(worker, task, keywords);
  const lumen::Result& result = task.result;
  const Point centre = result.settings.centre.value_or(Point{});
  std::optional<PolarTuple> polar;
  if (const auto& layout = result.polar)
    polar = {layout->first_sample, layout->first_degrees, layout->clockwise,
             layout->drift,        layout->seam,          layout->lines};
  const auto table = [&](const char* name) -> nb::object {
    const auto found = task.tables.find(name);
    return found == task.tables.end() ? nb::none() : nb::object(to_dict(found->second));
  };
  return named({{"frames", table("frames")},
                {"lesions", table("lesions")},
                {"struts", table("struts")},
                {"malappositions", table("malappositions")},
                {"gain", table("gain")},
                {"radii_mm", share(result.radii_mm, 2)},
                {"shape", pack(result.shape.z, result.shape.y, result.shape.x)},
                {"centre", pack(centre.y, centre.x)},
                {"corrections", to_python(corrections_tuple(task.corrections))},
                {"_polar", to_python(polar)}},
               record);
}

/// As much of a `biokern.lumen.Result` as its shapes depend on.
lumen::Result result_of(Any object) {
  const auto [y, x] = field<std::pair<double, double>>(object, "centre");
  const nb::object settings = object.attr("settings");
  lumen::Result result{.radii_mm = borrow_image<float>(object.attr("radii_mm")),
                       .shape = shape_of(field<std::vector<Index>>(object, "shape")),
                       .settings = {.pixel_size_mm = nb::cast<double>(settings["pixel_size"]),
                                    .frame_pitch_mm = nb::cast<std::optional<double>>(settings["frame_pitch"]),
                                    .centre = Point{x, y}}};
  if (const auto polar = field<std::optional<PolarTuple>>(object, "_polar")) {
    result.polar = std::apply([](const auto&... values) { return lumen::PolarLayout{values...}; }, *polar);
  }
  const nb::object table = object.attr("frames");
  const auto counted = borrow_image<Index>(table["in_summary"]);
  const auto positions_mm = borrow_image<double>(table["position_mm"]);
  const auto lengths_mm = borrow_image<double>(table["length_mm"]);
  for (const Shape shape : {counted.shape(), positions_mm.shape(), lengths_mm.shape()})
    require_same_shape(shape, "the table", {result.shape.z}, "the pullback's frames");
  for (Index i = 0; i < result.shape.z; ++i)
    result.frames.push_back({.excluded = counted[i] == 0, .position_mm = positions_mm[i], .length_mm = lengths_mm[i]});
  require_same_shape(result.radii_mm.shape(), "radii_mm", {lumen::kRays, result.shape.z}, "the pullback's contours");
  return result;
}

}  // namespace

void bind_lumen(nb::module_& module) {
  publish_task<tasks::Lumen>(module, "Lumen", {"corrections"});
  module.def("lumen_segment", segment);
  module.def("lumen_mask", [](Worker& worker, Any object, bool on_gpu) {
    const lumen::Result result = result_of(object);
    const auto mask =
        worker.run([&] { return lumen::mask(worker.context, result, on_gpu ? Memory::device : Memory::host); });
    return pack(share(mask, 3, &worker.context), to_tuple(mask.spacing_mm));
  });
  module.def("lumen_contours", [](Worker& worker, Any object) {
    const lumen::Result result = result_of(object);
    return share(worker.run([&] {
      Image<double> points(worker.context, {2, lumen::kRays, result.shape.z});
      double* next = points.data();
      for (Index frame = 0; frame < result.shape.z; ++frame) {
        for (const auto [x, y] : lumen::contour(result, frame)) next = std::ranges::copy(std::array{y, x}, next).out;
      }
      return points;
    }),
                 3);
  });
  module.def("lumen_mesh", [](Worker& worker, Any object) {
    const lumen::Result result = result_of(object);
    return to_arrays(worker.run([&] { return lumen::mesh(result); }));
  });
  module.def("write_contours", [](Worker& worker, const io::Path& path, Any object) {
    const lumen::Result result = result_of(object);
    worker.save(path, [&](const io::Path& staged) { io::write_contours(staged, result); });
  });
  module.def("read_corrections", [](const io::Path& path, const std::vector<Index>& shape) {
    return corrections_tuple(io::read_corrections(path, shape_of(shape)));
  });
  module.def("write_corrections",
             [](Worker& worker, const io::Path& path, const CorrectionsTuple& tuple, const std::vector<Index>& shape) {
               worker.save(path, [&](const io::Path& staged) {
                 io::write_corrections(staged, corrections_of(tuple), shape_of(shape));
               });
             });
}

}  // namespace biokern::python
