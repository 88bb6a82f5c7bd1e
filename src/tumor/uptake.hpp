// A lesion's values in PET.
#pragma once

#include "biokern/tumor.hpp"

namespace biokern::tumor {

/// In the PET's own units; NaN for an empty mask.
struct Uptake {
  double max = 0;
  /// The greatest mean in a sphere of 1 mL that is centred on a voxel of the lesion. NaN if the PET is one slice.
  double peak = 0;
  double mean = 0;
};

/// Over the voxels of `pet`, in host memory, whose centres lie in a lesion of `scan`, which may be the same.
[[nodiscard]] Uptake uptake_of(const Lesion& lesion, const Scan& scan, const Scan& pet);

}  // namespace biokern::tumor
