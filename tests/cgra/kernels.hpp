// Random programs in the loop language, each with a direct evaluation that shares no code with the compiler.
#pragma once

#include "biokern/cgra.hpp"

namespace biokern::cgra {

struct Kernel {
  std::string text;
  MemoryImage before, after;
};

[[nodiscard]] Kernel random_kernel(int seed);

}  // namespace biokern::cgra
