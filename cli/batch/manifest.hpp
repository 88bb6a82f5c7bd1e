// A batch's manifest, and the task that each of its rows stands for.
#pragma once

#include <map>
#include <optional>

#include "cli/command.hpp"
#include "io/json.hpp"
#include "io/sheet.hpp"
#include "tasks/run.hpp"

namespace biokern::cli::batch {

/// The names that the batch itself takes in its folder.
inline constexpr std::string_view kSummary = "summary.csv";
inline constexpr std::string_view kPage = "report.html";

/// Values by column name.
using Cells = std::map<std::string, std::string>;

struct Row {
  /// Safe as a folder's name, and unlike every other id on any file system.
  std::string id;
  /// In lower case, with single spaces.
  std::string command;
  /// The arguments.
  io::SheetRow sheet;
};

/// `defaults` fill the empty cells of the rows whose command has such a flag.
///
/// Throws InvalidInput for a bad id or an unknown column. A row's other faults show in `make_order`.
[[nodiscard]] std::vector<Row> read_manifest(const io::Path& path, const Cells& defaults);

struct Order {
  std::unique_ptr<tasks::Task> task;
  /// Without its folder.
  tasks::Output output;
  /// What the result depends on beside its files: the version, the command and the values given.
  io::Json recipe;
  /// The row's own device, if it has one.
  std::optional<Resources> resources;
};

/// Throws InvalidInput for an unknown command, or an argument that is wrong, missing or not the command's.
[[nodiscard]] Order make_order(const Row& row);

/// A message about `row` as the batch's summary may show it: with labels for paths, unless the row is `identifiable`.
[[nodiscard]] std::string without_paths(const std::string& message, const Row& row, const io::Path& output);

}  // namespace biokern::cli::batch
