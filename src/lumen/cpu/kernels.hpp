// The vectorised steps for one frame.
//
// Their images are `Padded`, so a kernel may read kRowMultiple elements before and after any row, and write whole
// vectors at its end. Byte images keep zeros there.
#pragma once

#include "lumen/job.hpp"

namespace biokern::lumen::cpu {

inline constexpr int kRowMultiple = 64;

template <class T>
struct Padded {
  Image<T> memory;
  ImageView<T> view;

  Padded(Context& context, int radii, int rows, T fill = 0)
      : memory(context, {round_up(radii, kRowMultiple) + kRowMultiple, rows + 1}) {
    std::ranges::fill(memory, fill);
    view = {memory.data() + kRowMultiple, {radii, rows}};
    view.row_stride = memory.shape().x;
  }
};

/// Overlays are filled in; `marked` is scratch of the frame's size.
void to_grey(const Byte* rgb, Shape frame, Overlay overlay, Byte* marked, Byte* grey);
/// `sums` is scratch of six rows.
void blur(const Rules& rules, ImageView<const Byte> polar, ImageView<std::uint16_t> sums, ImageView<Byte> blurred);
void open(ImageView<const Byte> blurred, ImageView<Byte> scratch, ImageView<Byte> opened);
/// Also gives each ray's brightness. `sums` is the same scratch.
void edge_costs(const Rules& rules, Levels levels, ImageView<const Byte> opened, ImageView<std::uint16_t> sums,
                ImageView<Cost> costs, int* brightness);
/// As `reference_forward`; `totals` must be padded with kCostCap and have one row to spare.
void forward(const Rules& rules, ImageView<const Cost> costs, ImageView<Cost> totals, int first_ray, int rows,
             int start);

}  // namespace biokern::lumen::cpu
