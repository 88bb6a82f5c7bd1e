// Tables that people make in spreadsheets.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "biokern/core/context.hpp"
#include "io/files.hpp"

namespace biokern::io {

/// One filled row below the header. Refusals name the file, the row and the column.
struct SheetRow {
  Path path;
  /// As the spreadsheet counts.
  int number = 0;
  /// Trimmed, by the column's name in lower case, with underscores between its words.
  std::map<std::string, std::string> cells;
  bool decimal_comma = false;

  /// Empty if the cell or its column is.
  [[nodiscard]] std::string text(const std::string& column) const;
  [[nodiscard]] std::string required_text(const std::string& column) const;
  [[nodiscard]] std::optional<double> number_in(const std::string& column) const;
  [[nodiscard]] double required_number(const std::string& column) const;
};

/// Parses UTF-8 text that is separated by commas, semicolons or tabs. The header is the first row that has all of
/// `columns` in any letter case; rows above it, and empty ones, are passed over. `path` is for messages.
[[nodiscard]] std::vector<SheetRow> parse_sheet(const Path& path, std::string_view text,
                                                const std::vector<std::string>& columns);
[[nodiscard]] std::vector<SheetRow> read_sheet(const Path& path, const std::vector<std::string>& columns);

/// Names the filled columns that are neither `required`, `optional` nor notes, whose headings start with #.
void warn_of_unused_columns(Context& context, const Path& path, const std::vector<std::string>& required,
                            const std::vector<std::string>& optional = {});

}  // namespace biokern::io
