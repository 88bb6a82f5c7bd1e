// Marks in patient coordinates.
#pragma once

#include "biokern/tumor.hpp"
#include "io/files.hpp"

namespace biokern::tasks {

struct PlacedMarks {
  std::vector<std::string> points;
  std::vector<std::string> boxes;
  std::vector<io::Path> markups;

  [[nodiscard]] bool empty() const { return points.empty() && boxes.empty() && markups.empty(); }
};

[[nodiscard]] OptionList describe(PlacedMarks& marks);

/// Adds a lesion for each box, then each diameter, then each point. A point in the box of a lesion from `first` on is
/// that lesion's seed instead. Throws InvalidInput for a mark outside the scan, or if that has no placement.
void add_placed(std::vector<tumor::Prompt>& lesions, std::size_t first, const PlacedMarks& marks,
                const tumor::Scan& scan);

}  // namespace biokern::tasks
