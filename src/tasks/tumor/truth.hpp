// Comparing a mask with someone else's.
#pragma once

#include "biokern/tumor.hpp"
#include "io/json.hpp"
#include "tasks/tumor/dicom.hpp"

namespace biokern::tasks {

struct Truth {
  Source source;
  std::optional<int> label;

  /// 1 on the tumour, on the image's grid and with its spacing. Throws InvalidInput if that is nowhere.
  [[nodiscard]] Loaded<std::uint8_t> read(Context& context, const LabelGrid& grid) const;
};

[[nodiscard]] OptionList describe(Truth& truth);

[[nodiscard]] io::Json summary_of(const tumor::Agreement& agreement);

}  // namespace biokern::tasks
