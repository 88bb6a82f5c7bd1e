#include "cli/batch/manifest.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "biokern/core/option_value.hpp"
#include "core/text.hpp"
#include "io/privacy.hpp"
#include "tasks/catalogue.hpp"

namespace biokern::cli::batch {
namespace {

/// The columns of each command that can be a row, by its name.
const std::map<std::string, std::set<std::string>>& columns_by_command() {
  static const auto all = [] {
    std::map<std::string, std::set<std::string>> found;
    for (const std::unique_ptr<tasks::Task>& task : tasks::every_task()) {
      std::set<std::string>& columns = found[std::string(task->about.name)] = {"device"};
      if (!task->positionals().empty()) columns.insert("input");
      tasks::Output output;
      for (const Option& option : task->positionals() + describe(output, *task) + task->flags())
        columns.insert(keyword_of(option.name));
    }
    return found;
  }();
  return all;
}

const utf8proc_uint8_t* bytes_of(const std::string& text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.c_str());
}

/// Equal for names that some file system takes as one: other letter case, or other Unicode forms.
std::string folded(const std::string& name) {
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> text(utf8proc_NFKC_Casefold(bytes_of(name)), std::free);
  if (!text) throw std::bad_alloc();
  return reinterpret_cast<const char*>(text.get());
}

void check_columns(const io::SheetRow& row) {
  for (const auto& [column, text] : row.cells) {
    if (column == "id" || column == "command") continue;
    if (column.empty())
      io::refuse_file(row.path, "row {} has '{}' in a column without a heading; add one", row.number, text);
    if (column == "output" || column == "threads") {
      io::refuse_file(row.path, "the column '{0}' cannot differ between rows; delete it, and give --{0} to the batch",
                      column);
    }
    const auto has_column = [&name = column](const auto& command) { return command.second.contains(name); };
    if (std::ranges::none_of(columns_by_command(), has_column)) {
      io::refuse_file(
          row.path,
          "the column '{0}' is no argument of any command; correct it, or name it '#{0}' to keep it as a note", column);
    }
  }
}

void check_id(const Row& row, const std::string& fold) {
  constexpr std::size_t kLongest = 200;
  const auto refuse_id = [&](std::string_view fault) {
    io::refuse_file(row.sheet.path, "row {}: the id '{}' cannot name a folder, since it {}; change it",
                    row.sheet.number, row.id, fault);
  };
  if (row.id.size() > kLongest) refuse_id(fmt::format("is longer than {} bytes", kLongest));
  if (row.id.find_first_of("/\\") != std::string::npos) refuse_id("holds a slash");
  if (std::ranges::any_of(row.id, [](unsigned char c) { return c < ' ' || c == 127; }))
    refuse_id("holds a line break or another control character");
  if (fold.empty()) refuse_id("is invisible");
  if (fold.starts_with('.') || fold.ends_with('.')) refuse_id("starts or ends with a dot");
  if (fold == kSummary || fold == kPage || fold == "result.json") refuse_id("is the name of a result's file");
}

std::string command_name(const std::string& text) {
  const std::string lower = lower_case(text);
  std::vector<std::string_view> words = split(lower, ' ');
  std::erase(words, "");
  return fmt::to_string(fmt::join(words, " "));
}

/// Stores the cell's text in the option, and returns its value for the recipe.
io::Json assign(const Option& option, const io::SheetRow& sheet, const std::string& column) {
  std::string text = sheet.text(column);
  if (option.is_list) {
    std::ranges::replace(text, '\n', '|');
    for (const std::string_view item : split(text, '|')) {
      if (!item.empty()) option.parse(item);
    }
  } else if (option.kind == Option::Kind::number && sheet.decimal_comma) {
    option.set(sheet.required_number(column));
  } else {
    option.parse(text);
  }
  // An option with a notation of its own may round when it prints its value.
  const bool has_notation = option.kind >= Option::Kind::text && option.kind != Option::Kind::path;
  return has_notation && !option.is_list ? io::Json(text) : io::to_json({option}).front();
}

}  // namespace

std::vector<Row> read_manifest(const io::Path& path, const Cells& defaults) {
  std::vector<io::SheetRow> sheets = io::read_sheet(path, {"id", "command"});
  std::vector<Row> rows;
  rows.reserve(sheets.size());
  std::unordered_map<std::string, std::size_t> place_of_id;
  for (io::SheetRow& sheet : sheets) {
    std::erase_if(sheet.cells, [](const auto& cell) { return cell.first.starts_with('#'); });
    if (sheet.cells.empty()) continue;
    check_columns(sheet);
    Row& row = rows.emplace_back(Row{sheet.required_text("id"), command_name(sheet.text("command")), std::move(sheet)});
    const std::string fold = folded(row.id);
    check_id(row, fold);
    if (const auto [place, is_new] = place_of_id.try_emplace(fold, rows.size() - 1); !is_new) {
      const Row& earlier = rows[place->second];
      io::refuse_file(path,
                      "row {} has the id '{}' and row {} '{}'; ids name folders, so they must differ by more than "
                      "letter case or Unicode form",
                      earlier.sheet.number, earlier.id, row.sheet.number, row.id);
    }
    row.sheet.cells.erase("id");
    row.sheet.cells.erase("command");
    // Messages about a cell then read the same from any working folder.
    row.sheet.path = path.filename();
    const auto columns = columns_by_command().find(row.command);
    for (const auto& cell : defaults) {
      if (columns != columns_by_command().end() && columns->second.contains(cell.first)) row.sheet.cells.insert(cell);
    }
  }
  return rows;
}

Order make_order(const Row& row) {
  Order order{tasks::make_task(row.command), {}, {{"version", version()}, {"command", row.command}}};
  const Cells& cells = row.sheet.cells;
  for (const auto& [column, text] : cells) {
    if (!columns_by_command().at(row.command).contains(column))
      refuse("{} takes no {}; empty that cell", row.command, column);
  }

  const OptionList& positionals = order.task->positionals();
  const OptionList output = describe(order.output, *order.task);
  io::Json& values = order.recipe["values"] = io::Json::object();
  for (const OptionList* options : {&positionals, &output, &order.task->flags()}) {
    for (const Option& option : *options) {
      std::string column = keyword_of(option.name);
      const bool is_input = &option == positionals.data();
      if (is_input && cells.contains(column) && cells.contains("input"))
        refuse("input and {} are the same argument; empty one of them", column);
      if (is_input && !cells.contains(column)) column = "input";
      if (cells.contains(column)) {
        values[option.name] = assign(option, row.sheet, column);
      } else if (option.is_required && option.name != "output") {
        refuse("{} needs a value in the column {}; fill it in", row.command, column);
      }
    }
  }
  if (cells.contains("device")) describe(order.resources.emplace()).front().parse(cells.at("device"));
  return order;
}

std::string without_paths(const std::string& message, const Row& row, const io::Path& output) {
  if (!columns_by_command().contains(row.command)) return message;
  const std::unique_ptr<tasks::Task> task = tasks::make_task(row.command);
  bool is_identifiable = false;
  try {
    if (row.sheet.cells.contains("identifiable")) option("", is_identifiable, "").parse(row.sheet.text("identifiable"));
  } catch (const InvalidInput&) {
    is_identifiable = false;
  }
  if (is_identifiable) return message;
  io::Anonymiser anonymous;
  anonymous.hide(row.sheet.text("input"), "<input>");
  for (const Option& option : task->positionals() + task->flags()) {
    const std::string column = keyword_of(option.name);
    const std::string cell = row.sheet.text(column);
    if (option.kind != Option::Kind::path && cell.find('/') == std::string::npos) continue;
    for (const std::string_view path : split(cell, '|')) {
      if (option.kind <= Option::Kind::path) anonymous.hide(path, fmt::format("<{}>", column));
    }
  }
  anonymous.hide(output / kSummary, "<summary>");  // And so all that lies beside it.
  return anonymous(message);
}

}  // namespace biokern::cli::batch
