// Finding the anatomy of one scan in another, from coarse copies of the first.
#pragma once

#include "tumor/space.hpp"

namespace biokern::tumor {

/// Means of blocks of voxels, scaled from 0 to 255.
struct Thumbnail {
  Image<float> levels;
  Transform to_patient;
};

/// Of a box of a scan in host memory, with cells about `cell_mm` wide.
[[nodiscard]] Thumbnail thumbnail(Context& context, const Scan& scan, const Box& box, double cell_mm);
/// Of the whole scan, in about 48x48x48 cells, or 64x64.
[[nodiscard]] Thumbnail overview(Context& context, const Scan& scan);
/// Of what lies around `bounds`, in voxels, in about 24 cells along each axis.
[[nodiscard]] Thumbnail surroundings(Context& context, const Scan& scan, const Span& bounds);

struct Match {
  /// From the earlier scan's patient coordinates to the later one's.
  Transform motion;
  /// The correlation of their gradients, at most 1.
  double likeness = 0;
};

/// The rigid motion that lays an overview on `scan`, wherever the two were placed, if they differ by a modest turn.
[[nodiscard]] Match register_scan(Context& context, const Thumbnail& earlier, const Scan& scan);

/// Shifts `motion` by up to 20 mm to fit a lesion's surroundings, as breathing calls for. The lesion may have changed,
/// so `ignored`, in millimetres, is left out.
[[nodiscard]] Match register_nearby(Context& context, const Thumbnail& earlier, const Span& ignored, const Scan& scan,
                                    const Transform& motion);

}  // namespace biokern::tumor
