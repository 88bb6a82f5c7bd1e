// What is said of lesions once they are found.
#pragma once

#include "biokern/tumor.hpp"
#include "io/json.hpp"

namespace biokern::tasks {

/// An object for each row.
[[nodiscard]] io::Json rows_of(const Table& table);
/// Each row of `table`, with its lesion's box and settings.
[[nodiscard]] io::Json summary_of(std::span<const tumor::Lesion> lesions, const Table& table);

/// Whether a box is more than one slice thick.
[[nodiscard]] bool has_volume(std::span<const tumor::Lesion> lesions);
/// Whether `spacing_mm` is enough to measure them in millimetres.
[[nodiscard]] bool is_calibrated(std::span<const tumor::Lesion> lesions, const Spacing& spacing_mm);
void warn_unless_calibrated(Context& context, std::span<const tumor::Lesion> lesions, const Spacing& spacing_mm);

}  // namespace biokern::tasks
