// The figures of a finished run.
#pragma once

#include "biokern/cgra.hpp"

namespace biokern::cgra {

/// Fills in the PEs used, the utilisation and the intervals from `result.activity`.
void summarise(Result& result, const Machine& machine);

}  // namespace biokern::cgra
