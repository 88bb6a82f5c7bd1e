// biokern._core, which only the package's own modules call.
#include "python/src/keywords.hpp"

namespace biokern::python {
namespace {

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  // Formatting replaces the bytes of a file's name that are not UTF-8.
  try {
    std::rethrow_exception(thrown);
  } catch (const MissingFile& error) {
    PyErr_Format(PyExc_FileNotFoundError, "%s", error.message().with_keywords.c_str());
  } catch (const InvalidInput& error) {
    PyErr_Format(PyExc_ValueError, "%s", error.message().with_keywords.c_str());
  } catch (const GpuOutOfMemory& error) {
    PyErr_Format(PyExc_MemoryError, "%s", error.what());
  }
}

void bind_worker(nb::module_& module) {
  nb::class_<Worker>(module, "Worker")
      .def(nb::init<std::string_view, int>(), nb::call_guard<nb::gil_scoped_release>())
      .def(
          "set_progress", [](Worker& worker, nb::any callback) { worker.set_progress(std::move(callback)); },
          nb::arg("callback").none())
      .def("take_warnings",
           [](Worker& worker) {
             std::vector<Dict> warnings;
             for (const auto& [code, option, message] : worker.context.take_warnings()) {
               warnings.push_back(named({{"message", text_of(message.with_keywords)},
                                         {"code", text_of(code)},
                                         {"option", option.empty() ? nb::none() : text_of(keyword_of(option))}}));
             }
             return warnings;
           })
      .def_prop_ro("used_device", [](const Worker& worker) { return to_string(worker.context.used_device()); })
      .def_prop_ro("stream", [](Worker& worker) { return stream_handle(worker.context); });
  module.def("set_main_thread", set_main_thread);
  module.def("end_background_calls", end_background_calls);
}

void bind_arrays(nb::module_& module) {
  nb::enum_<Element>(module, "Element")
      .value("uint8", Element::u8)
      .value("int32", Element::i32)
      .value("float32", Element::f32);
  nb::class_<Pixels>(module, "Pixels")
      .def("__init__",
           [](Pixels* self, Worker& worker, const nb::any& array, Element element, std::string_view name) {
             AnyArray borrowed;
             if (!nb::try_cast(array, borrowed, false)) throw nb::buffer_error("the array cannot be shared");
             new (self) Pixels(worker, borrowed, element, name);
           })
      .def_prop_ro("shape", &Pixels::shape);
  module.def("upload", [](Worker& worker, const nb::any& values, const nb::any& header) {
    const io::Array array = array_of(values, header);
    return share(worker.run([&] { return upload(worker.context, array.storage.get(), array.bytes()); }), array.scalar,
                 array.shape, &worker.context);
  });
  module.def("spacing_of", [](Any spacing) { return to_tuple(value_of<Spacing>("spacing", spacing)); });
  module.def("slices_of", [](Any box, int rank) { return slices_of(*value_of<std::optional<Box>>("box", box), rank); });
}

}  // namespace
}  // namespace biokern::python

NB_MODULE(_core, module) {
  using namespace biokern::python;
  // Idle workers stay until the process ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("KEYWORDS") = nb::dict();
  module.def("version", biokern::version);
  module.def("gpu_count", biokern::gpu_count, nb::call_guard<nb::gil_scoped_release>());
  for (const auto bind : {bind_worker, bind_arrays, bind_tasks, bind_files, bind_gel, bind_tumor, bind_maxflow,
                          bind_lumen, bind_strain, bind_align, bind_cgra, bind_simulate}) {
    bind(module);
  }
}
