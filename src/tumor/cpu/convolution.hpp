// One row of a layer, with SIMD.
#pragma once

#include "tumor/network.hpp"

namespace biokern::tumor {

/// `corner` is the input cell before the row's first along each axis, in a grid with a border of zeros and the given
/// strides. Up to one more quad than the last line's end is read.
using ConvolveRow = void (*)(const Layer& layer, const Activation* corner, Index row_stride, Index slice_stride,
                             Activation* out);

/// That for this processor's best instruction set.
[[nodiscard]] ConvolveRow row_convolution();

}  // namespace biokern::tumor
