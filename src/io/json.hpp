// Stored JSON documents. Each starts with `schema`, a name and a format version such as "biokern.prompt/1".
#pragma once

#include <nlohmann/json.hpp>

#include "biokern/io/nesting.hpp"
#include "io/files.hpp"

namespace biokern::io {

using Json = nlohmann::ordered_json;

struct Schema {
  std::string_view name;
  /// The version written, and the newest that is read.
  int version = 1;
};

/// An object that holds only its `schema`.
[[nodiscard]] Json new_document(Schema schema);

/// Throws InvalidInput unless `text` is a document of `schema`, in its version or an earlier one.
[[nodiscard]] Json parse_document(std::string_view text, Schema schema, int max_nesting = kMaxNesting);

/// Returns `interpret(document)`. Missing fields, wrong types and its own refusals all come to name the file.
template <class Interpret>
auto read_document(const Path& path, Schema schema, const Interpret& interpret, int max_nesting = kMaxNesting) {
  const InputFile file(path);
  try {
    return interpret(parse_document(file.head(file.size()), schema, max_nesting));
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    refuse_file(path, "is not a valid {} file: {}", schema.name, reason.substr(reason.find(' ') + 1));
  } catch (const InvalidInput& error) {
    refuse_file(path, "{}", error.message());
  }
}

/// Indented, but with each list of numbers on one line. Bytes that are not UTF-8 are replaced.
[[nodiscard]] std::string to_text(const Json& document);
void write_json(const Path& path, const Json& document);

/// The options' values by name; null where automatic or absent.
[[nodiscard]] Json to_json(const OptionList& options);
/// The reverse. Throws InvalidInput for an unknown name or a bad value.
void apply_json(const Json& values, const OptionList& options);

/// Takes 3 or 3.0. Throws InvalidInput, saying that anything else is not `what`.
[[nodiscard]] Index whole_number(const Json& value, std::string_view what = "an index");

}  // namespace biokern::io
