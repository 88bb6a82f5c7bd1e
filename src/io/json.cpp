#include "io/json.hpp"

#include <algorithm>
#include <cmath>

#include "biokern/core/option_value.hpp"
#include "biokern/io/write.hpp"
#include "core/text.hpp"

namespace biokern::io {
namespace {

std::string compact(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

void append_indented(std::string& text, const Json& value, std::size_t indent) {
  const auto is_nested = [](const Json& item) { return item.is_structured() || item.is_string(); };
  if (value.empty() || value.is_primitive() || (value.is_array() && std::ranges::none_of(value, is_nested))) {
    text += compact(value);
    return;
  }
  text += value.is_array() ? '[' : '{';
  for (auto item = value.begin(); item != value.end(); ++item) {
    text += item == value.begin() ? "\n" : ",\n";
    text.append(indent + 2, ' ');
    if (value.is_object()) text += compact(item.key()) + ": ";
    append_indented(text, *item, indent + 2);
  }
  text += '\n';
  text.append(indent, ' ');
  text += value.is_array() ? ']' : '}';
}

Json json_of(const Option::Value& plain) {
  if (const auto* flag = std::get_if<bool>(&plain)) return *flag;
  if (const auto* integer = std::get_if<std::int64_t>(&plain)) return *integer;
  if (const auto* number = std::get_if<double>(&plain)) return *number;
  if (const auto* text = std::get_if<std::string>(&plain)) return *text;
  const auto* items = std::get_if<Option::Value::List>(&plain);
  if (!items) return nullptr;
  Json list = Json::array();
  for (const Option::Value& item : *items) list.push_back(json_of(item));
  return list;
}

}  // namespace

Json new_document(Schema schema) { return {{"schema", fmt::format("{}/{}", schema.name, schema.version)}}; }

Json parse_document(std::string_view text, Schema schema, int max_nesting) {
  Json document = Json::parse(text, [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > max_nesting)
      refuse("the JSON nests more than {} levels deep; if that is real, raise --max-nesting", max_nesting);
    return true;
  });
  const std::string found = document.is_object() ? document.value("schema", "") : "";
  const auto parts = split(found, '/');
  const auto version = to_integer(parts.back());
  if (parts.size() != 2 || parts[0] != schema.name || !version || *version < 1) {
    refuse("its schema is '{}' but '{}/{}' is needed here", found, schema.name, schema.version);
  }
  if (*version > schema.version) {
    refuse("it has format version {} but this biokern reads up to {}; upgrade biokern", *version, schema.version);
  }
  return document;
}

Index whole_number(const Json& value, std::string_view what) {
  const double number = value.is_number() ? value.get<double>() : NAN;
  if (number != std::floor(number) || std::abs(number) > 1e15)
    refuse("{} is not {}; use a whole number", compact(value), what);
  return static_cast<Index>(number);
}

std::string to_text(const Json& document) {
  std::string text;
  append_indented(text, document, 0);
  return text + '\n';
}

void write_json(const Path& path, const Json& document) { write_bytes(path, to_text(document)); }

Json to_json(const OptionList& options) {
  Json values = Json::object();
  for (const Option& option : options) values[option.name] = json_of(to_plain(option.read()));
  return values;
}

void apply_json(const Json& values, const OptionList& options) {
  for (const auto& [name, value] : values.items()) {
    const Option* option = find_option(options, name);
    if (!option) refuse("there is no setting named '{}'", name);
    if (value.is_null()) {
      option->set({});
    } else {
      option->parse(value.is_string() ? value.get<std::string>() : compact(value));
    }
  }
}

}  // namespace biokern::io
