// 3D Slicer's markups in, and masks that it opens as named segments out.
#pragma once

#include "biokern/io/array.hpp"
#include "io/files.hpp"
#include "tumor/space.hpp"

namespace biokern::io {

/// In patient coordinates: LPS, in millimetres.
struct Markups {
  std::vector<Vector3> points;
  std::vector<std::array<Vector3, 2>> diameters;
  /// Each takes the cube from -0.5 to 0.5 to a box.
  std::vector<tumor::Transform> boxes;
};

/// Adds the point lists, lines and regions of a .mrk.json file. Throws InvalidInput for any other markup, or none.
void read_markups(const Path& path, Markups& markups);

/// The name of lesion `number` in every format that has names.
[[nodiscard]] std::string segment_name(Index number);

/// An NRRD file of labels from 1 to `count`.
void write_segments(Context& context, const Path& path, const Array& mask, Index count);

}  // namespace biokern::io
