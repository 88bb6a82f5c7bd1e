// Strain elastography on pairs, sequences and streams of frames.
#include "tasks/strain/strain.hpp"

#include "python/src/tasks.hpp"
#include "tasks/strain/stream.hpp"
#include "tasks/strain/summary.hpp"

namespace biokern::python {
namespace {

using strain::Result;

constexpr std::array<std::pair<const char*, Image<float> Result::*>, 6> kFields{
    {{"axial", &Result::axial},
     {"lateral", &Result::lateral},
     {"axial_strain", &Result::axial_strain},
     {"lateral_strain", &Result::lateral_strain},
     {"shear_strain", &Result::shear_strain},
     {"correlation", &Result::correlation}}};

/// Adds the arguments of a `biokern.strain.Result` for frames of the shape `grid`.
Dict to_fields(const Result& result, Shape grid, const Dict& fields) {
  fields["_shape"] = pack(grid.y, grid.x);
  fields["sample"] = copy_of<Index>(result.samples);
  fields["line"] = copy_of<Index>(result.lines);
  for (const auto& [name, member] : kFields) fields[name] = share(result.*member, 2);
  fields["valid"] = share(result.valid, 2);
  fields["spacing"] = pack(result.spacing_mm.y, result.spacing_mm.x);
  return fields;
}

/// With the result's own summary and settings.
Dict to_fields(const Worker& worker, const Result& result, Shape grid) {
  return to_fields(result, grid,
                   named({{"summary", from_json(tasks::summary_of(result))},
                          {"settings", settings_of(result.settings)},
                          {"device", text_of(to_string(worker.context.used_device()))}}));
}

/// The reverse, for fields on the host, which stay borrowed.
Result result_of(Any object) {
  const auto [y, x] = field<std::pair<std::optional<double>, std::optional<double>>>(object, "spacing");
  Result result{field<std::vector<Index>>(object, "sample"), field<std::vector<Index>>(object, "line"), {x, y}};
  const nb::object settings = object.attr("settings");
  result.settings.sector_degrees = nb::cast<std::optional<double>>(settings["sector_angle"]);
  result.settings.apex_mm = nb::cast<std::optional<double>>(settings["apex_distance"]);
  result.line_count = shape_of(field<std::vector<Index>>(object, "_shape")).x;
  const Shape nodes{std::ssize(result.lines), std::ssize(result.samples)};
  result.valid = borrow_image<std::uint8_t>(object.attr("valid"));
  require_same_shape(result.valid.shape(), "valid", nodes, "the grid of nodes");
  for (const auto& [name, member] : kFields) {
    result.*member = borrow_image<float>(object.attr(name));
    require_same_shape((result.*member).shape(), name, nodes, "the grid of nodes");
  }
  return result;
}

struct ReadSettings {
  io::RfReadOptions file;
  strain::Options method;
};

OptionList describe(ReadSettings& settings) {
  OptionList rate = describe(settings.method);
  std::erase_if(rate, [](const Option& option) { return option.name != "sampling-rate"; });
  return describe(settings.file) + rate;
}

void bind_reading(nb::module_& module) {
  publish<ReadSettings>(module, "ReadRf");
  module.def("read_rf", [](Worker& worker, const std::vector<io::Path>& paths, const Dict& keywords) {
    const auto settings = options_from<ReadSettings>(keywords);
    std::vector<tasks::Source> sources;
    sources.reserve(paths.size());
    for (const io::Path& path : paths) sources.push_back({path});
    const tasks::Frames all = worker.run([&] {
      tasks::Frames frames =
          join(worker.context, read_frames(worker.context, sources, settings.file, settings.method.sampling_rate_hz));
      if (frames.rf.sector_degrees) {
        worker.context.warn({"sector_dropped", "sector-angle",
                             say("an array does not keep the file's sector; track it with --sector-angle {:.6g} and "
                                 "--apex-distance {:.6g}, or track the file itself",
                                 *frames.rf.sector_degrees, frames.rf.apex_mm.value_or(0))});
      }
      return frames;
    });
    io::Array array = io::as_array(all.rf.frames);
    array.source = paths.front();
    array.format = "RF";
    array.sampling_rate_hz = all.rf.sampling_rate_hz;
    return share(array);
  });
  module.def("b_mode", [](Worker& worker, const Pixels& frame, double range_db) {
    return share(worker.run([&] { return strain::b_mode(frame.view<float>(), range_db); }), 2);
  });
}

void bind_stream(nb::module_& module) {
  using Stream = tasks::StrainStream;
  publish(module, "Stream", Stream().flags());
  nb::class_<Stream>(module, "Stream")
      .def(nb::init<>())
      .def(
          "start",
          [](Stream& self, Worker& worker, Any first, const Dict& keywords) {
            self.first = source_of(first, "first");
            start(worker, self, keywords);
          },
          nb::keep_alive<1, 2>())
      .def("push",
           [](Stream& self, Worker& worker, Any frame) {
             const tasks::Source source = source_of(frame, "frame");
             return to_fields(worker, worker.run([&] { return self.push(worker.context, source); }),
                              self.grid(worker.context));
           })
      .def("total", [](const Stream& self, Worker& worker) {
        return to_fields(worker, self.total(), self.grid(worker.context));
      });
}

Box region_of(Any result, const char* name, Any region) {
  return *value_of<std::optional<Box>>(name, region, shape_of(field<std::vector<Index>>(result, "_shape")));
}

}  // namespace

void bind_strain(nb::module_& module) {
  using namespace nb::literals;
  publish_task<tasks::Strain>(module, "Track");
  publish_task<tasks::Strain>(module, "Follow", {"frames", "max-gap"});
  bind_reading(module);
  bind_stream(module);
  module.def(
      "strain_track",
      [](Worker& worker, Any pre, Any post, const Dict& keywords) {
        tasks::Strain task;
        task.pre = source_of(pre, "pre");
        task.post = source_of(post, "post");
        const Dict record = perform(worker, task, keywords);
        return to_fields(task.result, task.grid(worker.context), record);
      },
      "worker"_a, "pre"_a, "post"_a.none(), "keywords"_a);
  module.def("strain_follow", [](Worker& worker, Any frames, const Dict& keywords) {
    tasks::Strain task;
    task.pre = source_of(frames, "frames");
    task.always_follows = true;
    const Dict record = perform(worker, task, keywords);
    const Shape grid = task.grid(worker.context);
    return named({{"best", to_fields(task.result, grid, record)},
                  {"total", to_fields(worker, task.sequence->total, grid)},
                  {"pairs", to_dict(strain::to_table(task.sequence->pairs))}});
  });
  module.def("strain_measure", [](Any result, Any region) {
    return from_json(tasks::summary_of(strain::measure(result_of(result), region_of(result, "region", region))));
  });
  module.def("strain_compare", [](Any result, Any target, Any background) {
    return from_json(tasks::summary_of(strain::compare(result_of(result), region_of(result, "target", target),
                                                       region_of(result, "background", background))));
  });
  module.def("strain_cartesian", [](Any result) {
    const strain::Cartesian fields = to_cartesian(result_of(result));
    return pack(share(fields.x_mm, 2), share(fields.z_mm, 2), share(fields.strain_xx, 2), share(fields.strain_zz, 2),
                share(fields.strain_xz, 2), share(fields.principal_strain_min, 2),
                share(fields.principal_strain_max, 2));
  });
  module.def("write_fields", [](Worker& worker, const io::Path& path, Any object) {
    const Result result = result_of(object);
    worker.save(path, [&](const io::Path& staged) { io::write_fields(staged, result); });
  });
}

}  // namespace biokern::python
