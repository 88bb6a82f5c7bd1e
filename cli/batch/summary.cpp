#include "cli/batch/summary.hpp"

#include <algorithm>
#include <cmath>

#include "biokern/io/write.hpp"
#include "core/parallel.hpp"
#include "report/page.hpp"

namespace biokern::cli::batch {
namespace {

using Kind = Status::Kind;

/// Columns of JSON values, in the order in which their names first appear.
class Figures {
 public:
  explicit Figures(std::size_t rows) : rows_(rows) {}

  /// An object gives NAME_FIELD; a list gives its length, and its objects as NAME_0_FIELD, NAME_1_FIELD and so on.
  void add(std::size_t row, const io::Json& summary) {
    const auto add_fields = [&](const std::string& prefix, const io::Json& object) {
      if (!object.is_object()) return;
      for (const auto& [field, part] : object.items()) set(row, fmt::format("{}_{}", prefix, field), part);
    };
    for (const auto& [name, value] : summary.items()) {
      set(row, name, value.is_array() ? io::Json(value.size()) : value);
      add_fields(name, value);
      for (std::size_t i = 0; value.is_array() && i < value.size(); ++i)
        add_fields(fmt::format("{}_{}", name, i), value[i]);
    }
  }

  [[nodiscard]] Table take_table() {
    Table table;
    for (const std::string& name : names_) {
      const std::vector<io::Json> cells = std::move(columns_[name]);
      if (std::ranges::all_of(cells, fits_number)) {
        table.add(name, cells, [](const io::Json& cell) { return cell.is_null() ? NAN : cell.get<double>(); });
      } else {
        table.add(name, cells, [](const io::Json& cell) {
          return cell.is_null() ? "" : cell.is_string() ? cell.get<std::string>() : cell.dump();
        });
      }
    }
    return table;
  }

 private:
  /// CSV files give numbers 15 digits, so larger counts are written as text to stay exact.
  static bool fits_number(const io::Json& cell) {
    return cell.is_null() || cell.is_number_float() || (cell.is_number() && cell < 1e15);
  }

  void set(std::size_t row, const std::string& name, const io::Json& value) {
    if (value.is_null() || value.is_structured()) return;
    const auto [column, is_new] = columns_.try_emplace(name, rows_);
    if (is_new) names_.push_back(name);
    column->second[row] = value;
  }

  std::size_t rows_;
  std::vector<std::string> names_;
  std::map<std::string, std::vector<io::Json>> columns_;
};

std::string name_of(Kind kind) {
  return std::array{"failed", "flagged", "pending", "done"}.at(static_cast<std::size_t>(kind));
}

/// The row's first few figures, as a line of text.
std::string headline(const Table& figures, std::size_t row) {
  constexpr int kMost = 4;
  constexpr std::size_t kLongest = 24;
  std::string line;
  int count = 0;
  for (const auto& [name, values] : figures.columns) {
    const auto* numbers = std::get_if<std::vector<double>>(&values);
    if (numbers && std::isnan((*numbers)[row])) continue;
    const std::string text = numbers ? fmt::format("{:.{}g}", (*numbers)[row], std::abs((*numbers)[row]) < 1e4 ? 4 : 7)
                                     : std::get<std::vector<std::string>>(values)[row];
    if (text.empty() || text.size() > kLongest) continue;
    line += fmt::format("{}{} {}", count == 0 ? "" : ", ", name, text);
    if (++count == kMost) break;
  }
  return line;
}

std::string page_of(const Cohort& cohort, const std::vector<const Row*>& rows) {
  struct Section {
    Kind kind;
    const char* title;
    const char* column;
    const char* advice;
  };
  constexpr std::array kSections{
      Section{Kind::failed, "Failed", "fault",
              "These have no result. Mend them and run the batch again; only they are computed."},
      Section{Kind::flagged, "Flagged", "reason", "These have a result that needs a look."},
      Section{Kind::pending, "Pending", "", "These have not yet run with their present inputs and settings."},
      Section{Kind::done, "Done", "figures",
              "Each id opens its report. summary.csv, beside this page, has all the figures."}};

  report::Page page("Cohort");
  report::Facts counts{{"Rows", std::to_string(rows.size())}};
  for (const Section& section : kSections)
    counts.emplace_back(section.title,
                        std::to_string(std::ranges::count(cohort.statuses, section.kind, &Status::kind)));
  page.facts(counts);
  for (const Section& section : kSections) {
    std::vector<std::size_t> members;
    std::vector<std::string> pages;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (cohort.statuses[i].kind != section.kind) continue;
      members.push_back(i);
      pages.push_back(cohort.statuses[i].page);
    }
    if (members.empty()) continue;
    Table table;
    table.add("id", members, [&](std::size_t i) { return rows[i]->id; });
    table.add("command", members, [&](std::size_t i) { return rows[i]->command; });
    table.add(section.column, members, [&](std::size_t i) {
      return section.kind == Kind::done ? headline(cohort.figures, i) : cohort.statuses[i].message;
    });
    page.heading(section.title);
    page.paragraph(section.advice);
    page.index(table, pages);
  }
  return page.html();
}

}  // namespace

Cohort survey(Context& context, const Store& store, const std::vector<const Row*>& rows) {
  constexpr Index kAtOnce = 4096;
  std::vector<Status> statuses(rows.size());
  Figures figures(rows.size());
  for (Index first = 0; first < std::ssize(rows); first += kAtOnce) {
    context.progress("summary", static_cast<double>(first) / static_cast<double>(rows.size()));
    const Index count = std::min(kAtOnce, std::ssize(rows) - first);
    parallel_tasks(context, count,
                   [&](Index i, int /*worker*/) { statuses[first + i] = store.status(*rows[first + i]); });
    for (Index i = first; i < first + count; ++i) figures.add(i, std::exchange(statuses[i].summary, {}));
  }
  return {std::move(statuses), figures.take_table()};
}

std::vector<Status> write_summary(Context& context, const Store& store, const std::vector<const Row*>& rows) {
  Lock lock = store.lock();
  lock.take([&] { context.check_cancelled(); });
  Cohort cohort = survey(context, store, rows);
  std::vector<Status> statuses = cohort.statuses;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    Status& status = cohort.statuses[i];
    if (status.kind == Kind::failed) status.message = without_paths(status.message, *rows[i], store.folder());
  }
  const io::Path scratch = store.scratch();
  io::write_bytes(scratch / kPage, page_of(cohort, rows));

  Table table;
  table.add("id", rows, &Row::id);
  table.add("command", rows, &Row::command);
  table.add("status", cohort.statuses, [](const Status& status) { return name_of(status.kind); });
  table.add("message", cohort.statuses, &Status::message);
  std::ranges::move(cohort.figures.columns, std::back_inserter(table.columns));
  io::write_csv(scratch / kSummary, table);
  store.publish_summary(scratch);
  return statuses;
}

}  // namespace biokern::cli::batch
