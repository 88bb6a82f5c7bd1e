// Pins and excluded frames as flags and keywords give them.
#pragma once

#include "biokern/io/nesting.hpp"
#include "biokern/lumen.hpp"

namespace biokern::io {

struct CorrectionFlags {
  std::filesystem::path file;
  std::vector<std::string> pins;
  std::vector<std::string> excluded;
  std::string range;
  int max_nesting = kMaxNesting;
};

[[nodiscard]] OptionList describe(CorrectionFlags& flags);

/// The file's corrections, or else `corrections`, and then those of the other flags.
[[nodiscard]] lumen::Corrections gather_corrections(const CorrectionFlags& flags, Shape shape,
                                                    lumen::Corrections corrections = {});

}  // namespace biokern::io
