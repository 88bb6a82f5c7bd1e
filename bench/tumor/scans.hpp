// The real scans that the benchmarks use, each with a box and a stroke.
#pragma once

#include "biokern/maxflow.hpp"
#include "biokern/tumor.hpp"

namespace biokern::bench {

struct Scan {
  /// Empty if the data is missing.
  Image<float> image;
  tumor::Stroke stroke;
  /// Around the tumour, with a margin of 10%.
  Box box;

  [[nodiscard]] tumor::Prompt prompt(const Box& within) const { return {within, {stroke}, {}}; }
  /// `within`, cut down to the stroke's slice.
  [[nodiscard]] Box flat(const Box& within) const {
    return {within.x, within.y, {stroke.runs[0].z, stroke.runs[0].z + 1}};
  }
};

/// 3D-IRCADb patient 17, 512x512x44; the box is 125x85x34.
[[nodiscard]] Scan liver_ct();
/// A BraTS FLAIR scan, 240x240x155.
[[nodiscard]] Scan brain_mri();

/// The graph of `scan` within a box, in ordinary memory.
[[nodiscard]] maxflow::Graph<maxflow::Capacity> graph_of(const Scan& scan, const Box& within,
                                                         const tumor::Options& options);

}  // namespace biokern::bench
