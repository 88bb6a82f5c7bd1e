// Tables, summaries and meshes as Python values, and the parts of the module.
#pragma once

#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "io/json.hpp"
#include "python/src/arrays.hpp"

namespace biokern::python {

using Dict = nb::typed<nb::dict, nb::str, nb::any>;
/// An argument of any Python type.
using Any = const nb::any&;

template <class T>
[[nodiscard]] nb::any to_python(T&& value) {
  return nb::steal<nb::any>(nb::cast(std::forward<T>(value)).release());
}

/// A dict of the arguments of a result's constructor: `named({{"spots", spots}, {"labels", labels}})`.
[[nodiscard]] inline Dict named(std::initializer_list<std::pair<const char*, nb::object>> values, Dict into = {}) {
  for (const auto& [name, value] : values) into[name] = value;
  return into;
}

/// A tuple.
template <class... Values>
[[nodiscard]] nb::any pack(Values&&... values) {
  return nb::steal<nb::any>(nb::make_tuple(std::forward<Values>(values)...).release());
}

template <class T>
[[nodiscard]] T field(nb::handle object, const char* name) {
  return nb::cast<T>(object.attr(name));
}

/// An array for each column.
[[nodiscard]] Dict to_dict(const Table& table);
/// Numbers that are not finite become None, as they become null in a file.
[[nodiscard]] nb::any from_json(const io::Json& json);
/// The vertices and the triangles.
[[nodiscard]] nb::any to_arrays(const Mesh& mesh);

/// Bytes that are not UTF-8, as in names of files and records, are replaced.
[[nodiscard]] nb::object text_of(std::string_view bytes);

void bind_tasks(nb::module_& module);
void bind_files(nb::module_& module);
void bind_gel(nb::module_& module);
void bind_tumor(nb::module_& module);
void bind_maxflow(nb::module_& module);
void bind_lumen(nb::module_& module);
void bind_strain(nb::module_& module);
void bind_align(nb::module_& module);
void bind_cgra(nb::module_& module);
void bind_simulate(nb::module_& module);

}  // namespace biokern::python
