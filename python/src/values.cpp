#include "python/src/values.hpp"

#include <fmt/format.h>

#include <cmath>

namespace biokern::python {
namespace {

using Kind = Option::Kind;

std::string keyword_of(std::string name) {
  std::ranges::replace(name, '-', '_');
  return name;
}

template <class T>
Option::Value converted(const Option& option, nb::handle value, std::string_view wanted) {
  if (T result; nb::try_cast(value, result)) return result;
  throw nb::type_error(
      fmt::format("{} is {} but must be {}", keyword_of(option.name), nb::repr(value).c_str(), wanted).c_str());
}

Option::Value value_of(const Option& option, nb::handle value) {
  if (option.kind == Kind::flag) return converted<bool>(option, value, "True or False");
  if (option.kind == Kind::integer) return converted<std::int64_t>(option, value, "a whole number");
  if (option.kind == Kind::number) return converted<double>(option, value, "a number");
  if (option.kind == Kind::list) return converted<std::vector<std::string>>(option, value, "a list of texts");
  if (io::Path path; !nb::isinstance<nb::str>(value) && nb::try_cast(value, path)) return path.string();
  return converted<std::string>(option, value, "text");
}

nb::any read(const Option& option) {
  return std::visit(
      []<class T>(const T& value) {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return to_python(nb::none());
        } else {
          return to_python(value);
        }
      },
      option.read());
}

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

void store(const Dict& keywords, const OptionList& options) {
  for (const auto [key, value] : keywords) {
    const auto name = nb::cast<std::string_view>(key);
    const auto option = std::ranges::find_if(options, [&](const Option& each) {
      return std::ranges::equal(name, each.name, {}, {}, [](char letter) { return letter == '-' ? '_' : letter; });
    });
    if (option == options.end()) throw nb::type_error(fmt::format("unexpected keyword argument '{}'", name).c_str());
    if (!value.is_none()) option->set(value_of(*option, value));
  }
}

Dict to_dict(const OptionList& options) {
  Dict values;
  for (const Option& option : options) values[keyword_of(option.name).c_str()] = read(option);
  return values;
}

nb::any descriptions_of(const OptionList& options) {
  constexpr std::array kKinds{"flag", "integer", "number", "text", "path", "list"};
  nb::list all;
  for (const Option& option : options) {
    all.append(pack(keyword_of(option.name), kKinds.at(static_cast<std::size_t>(option.kind)), option.choices,
                    read(option), option.help));
  }
  return to_python(all);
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
  if (json.is_string()) return to_python(json.get<std::string>());
  if (json.is_boolean()) return to_python(json.get<bool>());
  if (json.is_number_integer()) return to_python(json.get<std::int64_t>());
  return json.is_number() && std::isfinite(json.get<double>()) ? to_python(json.get<double>()) : to_python(nb::none());
}

nb::any to_arrays(const Mesh& mesh) {
  return pack(copy_of<float>(mesh.vertices_mm, {std::ssize(mesh.vertices_mm), 3}),
              copy_of<std::uint32_t>(mesh.triangles, {std::ssize(mesh.triangles), 3}));
}

}  // namespace biokern::python
