#include "python/src/values.hpp"

#include <cmath>

namespace biokern::python {
namespace {

/// Sets the columns of type `T` to the rows of one array, which costs far less than an array for each.
template <class T>
void add_numbers(const Table& table, Dict& columns) {
  std::vector<T> values;
  std::vector<const char*> names;
  for (const Table::Column& column : table.columns) {
    if (const auto* cells = std::get_if<std::vector<T>>(&column.values)) {
      values.insert(values.end(), cells->begin(), cells->end());
      names.push_back(column.name.c_str());
    }
  }
  if (names.empty()) return;
  const nb::any rows = copy_of<T>(values, {std::ssize(names), static_cast<Index>(table.rows())});
  for (std::size_t i = 0; i < names.size(); ++i) columns[names[i]] = rows[i];
}

}  // namespace

nb::object text_of(std::string_view bytes) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size goes with it.
  return nb::steal(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "replace"));
}

Dict to_dict(const Table& table) {
  Dict columns;
  for (const Table::Column& column : table.columns) {
    const auto* texts = std::get_if<std::vector<std::string>>(&column.values);
    // None keeps a column's place in the order.
    columns[column.name.c_str()] =
        texts ? nb::borrow(PyImport_AddModule("numpy")).attr("array")(*texts, "U") : nb::none();
  }
  add_numbers<std::int64_t>(table, columns);
  add_numbers<double>(table, columns);
  return columns;
}

nb::any from_json(const io::Json& json) {
  if (json.is_object()) {
    Dict members;
    for (const auto& [name, value] : json.items()) members[name.c_str()] = from_json(value);
    return to_python(members);
  }
  if (json.is_array()) {
    nb::list items;
    for (const io::Json& item : json) items.append(from_json(item));
    return to_python(items);
  }
  if (json.is_string()) return to_python(text_of(json.get_ref<const std::string&>()));
  if (json.is_boolean()) return to_python(json.get<bool>());
  if (json.is_number_integer()) return to_python(json.get<std::int64_t>());
  return json.is_number() && std::isfinite(json.get<double>()) ? to_python(json.get<double>()) : to_python(nb::none());
}

nb::any to_arrays(const Mesh& mesh) {
  return pack(copy_of<float>(mesh.vertices_mm, {std::ssize(mesh.vertices_mm), 3}),
              copy_of<std::uint32_t>(mesh.triangles, {std::ssize(mesh.triangles), 3}));
}

}  // namespace biokern::python
