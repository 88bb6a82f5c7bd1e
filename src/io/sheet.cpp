#include "io/sheet.hpp"

#include <csv.h>
#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <set>

#include "biokern/io/read.hpp"
#include "core/text.hpp"

namespace biokern::io {
namespace {

using Rows = std::vector<std::vector<std::string>>;

/// "Weight (kDa)" as "weight_kda".
std::string column_name(const std::string& heading) {
  std::string name;
  for (const char c : lower_case(heading)) {
    if (std::string_view(" \t\r\n_-()[]").find(c) == std::string_view::npos) {
      name += c;
    } else if (!name.empty() && !name.ends_with('_')) {
      name += '_';
    }
  }
  return name.substr(0, name.find_last_not_of('_') + 1);
}

void require_utf8(const Path& path, std::string_view text) {
  int number = 0;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    const std::string_view line = text.substr(start, end - start);
    ++number;
    if (line.find('\0') != std::string_view::npos ||
        utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(line.data()), std::ssize(line), nullptr, 0,
                           UTF8PROC_STABLE) < 0)
      refuse_file(path, "line {} is not UTF-8 text; save the sheet as \"CSV UTF-8\"", number);
  }
}

struct Grid {
  /// One for each of the spreadsheet's, empty ones too. The cells are not trimmed.
  Rows rows{1};
  int last_ending = 0;
  /// The row in which a quote opens and never closes.
  std::optional<std::size_t> unclosed;
};

Grid split_cells(std::string_view text, char separator) {
  Grid grid;
  const auto on_cell = [](void* bytes, std::size_t count, void* user) {
    static_cast<Grid*>(user)->rows.back().emplace_back(std::string_view(static_cast<const char*>(bytes), count));
  };
  const auto on_row = [](int ending, void* user) {
    Grid& own = *static_cast<Grid*>(user);
    if (ending != '\n' || own.last_ending != '\r' || !own.rows.back().empty()) own.rows.emplace_back();
    own.last_ending = ending;
  };
  csv_parser parser{};
  csv_init(&parser, CSV_REPALL_NL);
  csv_set_delim(&parser, separator);
  csv_parse(&parser, text.data(), text.size(), on_cell, on_row, &grid);
  csv_set_opts(&parser, CSV_REPALL_NL | CSV_STRICT | CSV_STRICT_FINI);
  if (csv_fini(&parser, on_cell, on_row, &grid) != 0) grid.unclosed = grid.rows.size();
  csv_free(&parser);
  return grid;
}

/// Whether a quoted cell reads as the rest of its own row, followed by a later row up to the same column.
bool swallows_rows(const std::vector<std::string>& row, std::size_t column, std::size_t width, char separator) {
  const std::string_view cell = row[column];
  const std::size_t first_break = cell.find_first_of("\r\n");
  if (first_break == std::string_view::npos || column == 0) return false;
  const auto own = static_cast<std::size_t>(std::ranges::count(cell.substr(0, first_break), separator));
  const auto later = static_cast<std::size_t>(std::ranges::count(cell.substr(first_break), separator));
  const bool ends_row = std::all_of(&row[column] + 1, row.data() + row.size(), std::mem_fn(&std::string::empty));
  return column + own < width && later >= column && (own > 0 || ends_row);
}

[[noreturn]] void refuse_quote(const Path& path, std::size_t row) {
  refuse_file(
      path,
      "row {} has a quotation mark that takes in the lines after it; remove that mark, or put the cell on one line",
      row);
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
      if (swallows_rows(rows[i], column, names.size(), separator)) refuse_quote(path, i + 1);
      if (trim(rows[i][column]).empty()) continue;
      if (column >= names.size())
        refuse_file(path, "row {} has more cells than the header; put quotes around text with '{}' in it", row.number,
                    separator);
      row.cells[names[column]] = trim(rows[i][column]);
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
  require_utf8(path, text);
  std::optional<std::size_t> unclosed;
  for (const char separator : {',', ';', '\t'}) {
    const Grid grid = split_cells(text, separator);
    const Rows& rows = grid.rows;
    if (!unclosed) unclosed = grid.unclosed;
    const auto header = std::ranges::find_if(rows, [&](const auto& cells) {
      return std::ranges::all_of(
          columns, [&](const std::string& name) { return std::ranges::count(cells, name, column_name) > 0; });
    });
    if (header == rows.end()) continue;
    if (grid.unclosed) refuse_quote(path, *grid.unclosed);
    return rows_below(path, rows, header - rows.begin(), separator);
  }
  if (unclosed && std::ranges::count(text, '"') % 2 == 1) refuse_quote(path, *unclosed);
  refuse_file(path, "has no header row with the columns {}; add one", fmt::join(columns, ", "));
}

std::vector<SheetRow> read_sheet(const Path& path, const std::vector<std::string>& columns) {
  return parse_sheet(path, read_bytes(path), columns);
}

void warn_of_unused_columns(Context& context, const Path& path, const std::vector<std::string>& required,
                            const std::vector<std::string>& optional) {
  std::set<std::string> unused;
  for (const SheetRow& row : read_sheet(path, required)) {
    for (const auto& [column, text] : row.cells) {
      if (!column.starts_with('#') && std::ranges::count(required, column) + std::ranges::count(optional, column) == 0)
        unused.insert(column.empty() ? "one without a heading" : "'" + column + "'");
    }
  }
  if (unused.empty()) return;
  context.warn({"columns_unused", "",
                say("{}: these columns were not used: {}; start a heading with # to mark it as a note", path.string(),
                    fmt::to_string(fmt::join(unused, ", ")))});
}

}  // namespace biokern::io
