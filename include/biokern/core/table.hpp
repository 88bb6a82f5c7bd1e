// Results as named columns: the one form behind CSV files and report tables.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace biokern {

struct Table {
  struct Column {
    std::string name;
    /// NaN stands for a missing number.
    std::variant<std::vector<std::int64_t>, std::vector<double>, std::vector<std::string>> values;
  };

  std::vector<Column> columns;

  /// Adds a column from one member, or function, of each of `rows`: `table.add("area", spots, &Spot::area)`.
  template <class Rows, class Projection = std::identity>
  void add(std::string name, const Rows& rows, Projection projection = {}) {
    using Field = std::remove_cvref_t<std::invoke_result_t<Projection&, const typename Rows::value_type&>>;
    using Cell = std::conditional_t<std::is_integral_v<Field>, std::int64_t,
                                    std::conditional_t<std::is_floating_point_v<Field>, double, std::string>>;
    std::vector<Cell> cells;
    cells.reserve(rows.size());
    for (const auto& row : rows) cells.push_back(static_cast<Cell>(std::invoke(projection, row)));
    columns.push_back({std::move(name), std::move(cells)});
  }

  [[nodiscard]] std::size_t rows() const {
    return columns.empty() ? 0 : std::visit([](const auto& cells) { return cells.size(); }, columns.front().values);
  }
};

}  // namespace biokern
