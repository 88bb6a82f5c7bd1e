// Strain elastography on pairs, sequences and streams of frames.
#include "biokern/io/strain.hpp"

#include "biokern/strain/sequence.hpp"
#include "io/summaries.hpp"
#include "python/src/values.hpp"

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

/// The arguments of a `biokern.strain.Result`.
Dict to_fields(const Result& result) {
  Dict fields;
  fields["sample"] = copy_of<Index>(result.samples);
  fields["line"] = copy_of<Index>(result.lines);
  for (const auto& [name, member] : kFields) fields[name] = share(result.*member, 2);
  fields["valid"] = share(result.valid, 2);
  fields["spacing"] = pack(result.spacing_mm.y, result.spacing_mm.x);
  fields["summary"] = from_json(io::summary_of(result));
  fields["settings"] = settings_of(result.settings);
  return fields;
}

/// The reverse, for fields on the host, which stay borrowed.
Result result_of(Any object) {
  const auto [y, x] = field<std::pair<std::optional<double>, std::optional<double>>>(object, "spacing");
  Result result{field<std::vector<Index>>(object, "sample"), field<std::vector<Index>>(object, "line"), {x, y}};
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

nb::any to_triple(const io::RfFrames& rf) {
  return pack(share(rf.frames, rf.frames.shape().z == 1 ? 2 : 3), to_tuple(rf.frames.spacing_mm), rf.sampling_rate_hz);
}

void bind_reading(nb::module_& module) {
  publish<ReadSettings>(module, "ReadRf");
  module.def("read_rf", [](Worker& worker, const std::vector<io::Path>& paths, const Dict& keywords) {
    const auto settings = options_from<ReadSettings>(keywords);
    return to_triple(worker.run(
        [&] { return io::read_rf_files(worker.context, paths, settings.file, settings.method.sampling_rate_hz); }));
  });
  module.def("to_rf", [](Worker& worker, Any values, Any header, const Dict& keywords) {
    const auto settings = options_from<ReadSettings>(keywords);
    const io::Array array = array_of(values, header);
    return to_triple(
        worker.run([&] { return io::to_rf(worker.context, array, settings.file, settings.method.sampling_rate_hz); }));
  });
  module.def("b_mode", [](Worker& worker, const Pixels& frame, double range_db) {
    return share(worker.run([&] { return strain::b_mode(frame.view<float>(), range_db); }), 2);
  });
}

void bind_stream(nb::module_& module) {
  using strain::Stream;
  nb::class_<Stream>(module, "Stream")
      .def(
          "__init__",
          [](Stream* self, Worker& worker, const Pixels& first, const Dict& keywords) {
            const auto options = options_from<strain::Options>(keywords);
            const auto frame = first.view<float>();
            new (self)
                Stream(worker.run([&] { return Stream(worker.context, frame.shape, options, frame.spacing_mm); }));
          },
          nb::keep_alive<1, 2>())
      .def("push", [](Stream& self, Worker& worker,
                      const Pixels& frame) { return worker.run([&] { return self.push(frame.view<float>()); }); })
      .def("pair", [](const Stream& self) { return to_fields(strain::copy_of(self.pair())); })
      .def("total", [](const Stream& self) { return to_fields(strain::copy_of(self.total())); });
}

}  // namespace

void bind_strain(nb::module_& module) {
  publish<strain::Options>(module, "Strain");
  bind_reading(module);
  bind_stream(module);
  module.def("strain_track", [](Worker& worker, const Pixels& pre, const Pixels& post, const Dict& keywords) {
    const auto options = options_from<strain::Options>(keywords);
    return to_fields(
        worker.run([&] { return strain::track(worker.context, pre.view<float>(), post.view<float>(), options); }));
  });
  module.def("strain_follow", [](Worker& worker, const Pixels& pixels, Index max_gap, const Dict& keywords) {
    const auto options = options_from<strain::Options>(keywords);
    const auto frames = pixels.view<float>();
    const auto sequence = worker.run([&] { return strain::follow(worker.context, frames, max_gap, options); });
    const strain::PairScore& best = sequence.pairs.front();
    const Result result = worker.run(
        [&] { return strain::track(worker.context, frames.slice(best.pre), frames.slice(best.post), options); });
    return pack(to_fields(result), to_fields(sequence.total), to_dict(strain::to_table(sequence.pairs)));
  });
  module.def("strain_measure", [](Any result, std::string_view region) {
    return from_json(io::summary_of(strain::measure(result_of(result), parse_box(region))));
  });
  module.def("strain_compare", [](Any result, std::string_view target, std::string_view background) {
    return from_json(io::summary_of(strain::compare(result_of(result), parse_box(target), parse_box(background))));
  });
  module.def("write_fields", [](Worker& worker, const io::Path& path, Any object) {
    const Result result = result_of(object);
    worker.save(path, [&](const io::Path& staged) { io::write_fields(staged, result); });
  });
}

}  // namespace biokern::python
