// The limit on how deeply a stored JSON document may nest.
#pragma once

#include "biokern/core/options.hpp"

namespace biokern::io {

/// Our own fields nest seven levels at most.
inline constexpr int kMaxNesting = 64;

/// `--max-nesting`. Its own bound keeps copying a document well within a thread's stack.
[[nodiscard]] inline Option nesting_option(int& field) {
  return option("max-nesting", field, "Refuse a JSON file that nests deeper", between(1, 1000));
}

}  // namespace biokern::io
