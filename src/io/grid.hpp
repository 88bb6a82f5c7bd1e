// Giving a mask the place of its image.
#pragma once

#include "biokern/io/array.hpp"

namespace biokern::io {

/// `values` with all that a writer needs to lay them on `image`, in whichever way a viewer reads that.
[[nodiscard]] inline Array on_grid_of(const Header& image, const Array& values) {
  Header header{.source = values.source,
                .format = image.format,
                .scalar = values.scalar,
                .shape = values.shape,
                .geometry = image.geometry,
                .nifti = image.nifti};
  if (image.shape.size() > 2 && header.shape.size() == 2) header.shape.insert(header.shape.begin(), 1);
  return {header, values.storage};
}

}  // namespace biokern::io
