// Options, tables and summaries as Python values, and the parts of the module.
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

/// A tuple.
template <class... Values>
[[nodiscard]] nb::any pack(Values&&... values) {
  return nb::steal<nb::any>(nb::make_tuple(std::forward<Values>(values)...).release());
}

template <class T>
[[nodiscard]] T field(nb::handle object, const char* name) {
  return nb::cast<T>(object.attr(name));
}

/// Stores keywords, which are the options' names with underscores. None leaves an option as it is.
/// Throws a TypeError for an unknown name or a value of the wrong type, and InvalidInput for one out of bounds.
void store(const Dict& keywords, const OptionList& options);

/// Options and their descriptions, made once for each thread: describing them costs more than a small call.
template <class Options>
struct Described {
  Options values;
  OptionList list = describe(values);

  [[nodiscard]] static Described& holding(Options options) {
    thread_local Described described;
    described.values = std::move(options);
    return described;
  }
};

/// Default options with `keywords` applied.
template <class Options>
[[nodiscard]] Options options_from(const Dict& keywords) {
  const auto& described = Described<Options>::holding({});
  store(keywords, described.list);
  return described.values;
}

/// The options' values by keyword.
[[nodiscard]] Dict to_dict(const OptionList& options);

template <class Options>
[[nodiscard]] Dict settings_of(Options options) {
  return to_dict(Described<Options>::holding(std::move(options)).list);
}

/// For each option: its keyword, kind, choices, default and help.
[[nodiscard]] nb::any descriptions_of(const OptionList& options);

/// Adds to the module's `KEYWORDS` those of a function.
template <class... Options>
void publish(nb::module_& module, const char* name) {
  std::tuple<Options...> all;
  module.attr("KEYWORDS")[name] = descriptions_of((OptionList{} + ... + describe(std::get<Options>(all))));
}

/// An array for each column.
[[nodiscard]] Dict to_dict(const Table& table);
/// Numbers that are not finite become None, as they become null in a file.
[[nodiscard]] nb::any from_json(const io::Json& json);
/// The vertices and the triangles.
[[nodiscard]] nb::any to_arrays(const Mesh& mesh);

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
