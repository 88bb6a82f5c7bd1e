// summary.csv and the cohort page. Both follow from the manifest and the rows' folders alone, with no times in them, so
// they are the same however the rows were shared out.
#pragma once

#include "biokern/core/table.hpp"
#include "cli/batch/store.hpp"

namespace biokern::cli::batch {

struct Cohort {
  /// One for each row, without its summary.
  std::vector<Status> statuses;
  /// The fields of the rows' summaries.
  Table figures;
};

[[nodiscard]] Cohort survey(Context& context, const Store& store, const std::vector<const Row*>& rows);

/// Surveys `rows`, which are all of the manifest's, and replaces both files. Other processes wait their turn, so the
/// last to write has seen the work of all.
std::vector<Status> write_summary(Context& context, const Store& store, const std::vector<const Row*>& rows);

}  // namespace biokern::cli::batch
