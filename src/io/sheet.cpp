#include "io/sheet.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>

#include "biokern/io/read.hpp"
#include "core/text.hpp"

namespace biokern::io {
namespace {

using Rows = std::vector<std::vector<std::string>>;

/// "Weight (kDa)" as "weight_kda".
std::string column_name(const std::string& heading) {
  std::string name;
  for (const char c : lower_case(heading)) {
    if (std::string_view(" _-()[]").find(c) == std::string_view::npos) {
      name += c;
    } else if (!name.empty() && !name.ends_with('_')) {
      name += '_';
    }
  }
  return name.substr(0, name.find_last_not_of('_') + 1);
}

/// One row for each of the spreadsheet's, empty ones too.
Rows split_cells(std::string_view text, char separator) {
  struct State {
    Rows rows{1};
    int last_ending = 0;
  } state;
  const auto on_cell = [](void* bytes, std::size_t count, void* user) {
    static_cast<State*>(user)->rows.back().emplace_back(trim({static_cast<const char*>(bytes), count}));
  };
  const auto on_row = [](int ending, void* user) {
    State& own = *static_cast<State*>(user);
    if (ending != '\n' || own.last_ending != '\r' || !own.rows.back().empty()) own.rows.emplace_back();
    own.last_ending = ending;
  };
  csv_parser parser{};
  csv_init(&parser, CSV_REPALL_NL);
  csv_set_delim(&parser, separator);
  csv_parse(&parser, text.data(), text.size(), on_cell, on_row, &state);
  csv_fini(&parser, on_cell, on_row, &state);
  csv_free(&parser);
  return state.rows;
}

std::vector<SheetRow> rows_below(const Path& path, const Rows& rows, std::size_t header, char separator) {
  std::vector<std::string> names = rows[header];
  for (std::string& name : names) {
    name = column_name(name);
    if (!name.empty() && std::count(names.data(), &name, name) > 0)
      refuse_file(path, "has two columns named '{}'; rename one", name);
  }
  std::vector<SheetRow> filled;
  for (std::size_t i = header + 1; i < rows.size(); ++i) {
    SheetRow row{path, static_cast<int>(i + 1), {}, separator != ','};
    for (std::size_t column = 0; column < rows[i].size(); ++column) {
      if (rows[i][column].empty()) continue;
      if (column >= names.size())
        refuse_file(path, "row {} has more cells than the header; put quotes around text with '{}' in it", row.number,
                    separator);
      row.cells[names[column]] = rows[i][column];
    }
    if (!row.cells.empty()) filled.push_back(std::move(row));
  }
  if (filled.empty()) refuse_file(path, "has no rows below its header; fill them in");
  return filled;
}

}  // namespace

std::string SheetRow::text(const std::string& column) const { return cells.contains(column) ? cells.at(column) : ""; }

std::string SheetRow::required_text(const std::string& column) const {
  if (!cells.contains(column)) refuse_file(path, "row {} has no {}; fill it in, or delete the row", number, column);
  return cells.at(column);
}

std::optional<double> SheetRow::number_in(const std::string& column) const {
  if (!cells.contains(column)) return std::nullopt;
  std::string digits = cells.at(column);
  // "1,234" may be a thousand or a fraction; any other count of digits after the comma settles it.
  const bool ambiguous = digits.size() > 4 && digits[digits.size() - 4] == ',' && !digits.starts_with("0,");
  if (decimal_comma && !ambiguous) std::ranges::replace(digits, ',', '.');
  const auto value = to_number(digits);
  if (!value)
    refuse_file(path, "row {}: {} is '{}'; write a plain number, with a point for decimals", number, column,
                cells.at(column));
  return value;
}

double SheetRow::required_number(const std::string& column) const {
  static_cast<void>(required_text(column));
  return *number_in(column);
}

std::vector<SheetRow> parse_sheet(const Path& path, std::string_view text, const std::vector<std::string>& columns) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  for (const char separator : {',', ';', '\t'}) {
    const Rows rows = split_cells(text, separator);
    const auto header = std::ranges::find_if(rows, [&](const auto& cells) {
      return std::ranges::all_of(
          columns, [&](const std::string& name) { return std::ranges::count(cells, name, column_name) > 0; });
    });
    if (header != rows.end()) return rows_below(path, rows, header - rows.begin(), separator);
  }
  refuse_file(path, "has no header row with the columns {}; add one, and save it as CSV in UTF-8",
              fmt::join(columns, ", "));
}

std::vector<SheetRow> read_sheet(const Path& path, const std::vector<std::string>& columns) {
  return parse_sheet(path, read_bytes(path), columns);
}

}  // namespace biokern::io
