// Segmentations whose segments lie in several layers, so that they may overlap.
#pragma once

#include "biokern/io/array.hpp"

namespace biokern::io {

struct Segment {
  Index layer = 0;
  /// What marks it in its layer.
  Index value = 1;
};

/// One volume of labels from `layers`, whose first axis counts them.
///
/// Segments keep their values if those differ, and are otherwise numbered from 1. Where they overlap, with a warning,
/// the smaller one shows: a lesion stays whole within its organ.
[[nodiscard]] Array merge_layers(Context& context, const Array& layers, const std::vector<Segment>& segments);

}  // namespace biokern::io
