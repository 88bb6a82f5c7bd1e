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

/// Converts the `columns` of each row, and fills in overlays. `grey` is dense, and holds no kMarked elsewhere.
void to_grey(const Byte* rgb, std::span<const Range> columns, Overlay overlay, ImageView<Byte> grey);
/// `samples` is aligned scratch, for those that count and kRowMultiple more.
[[nodiscard]] Levels levels_of(const Rules& rules, ImageView<const Byte> blurred, Byte* samples);
/// Leaves the blanked radii as they are.
void blur(const Rules& rules, ImageView<const Byte> polar, ImageView<Byte> blurred);
/// So does this. `eroded` is scratch of two rows.
void open(const Rules& rules, ImageView<const Byte> blurred, ImageView<Byte> eroded, ImageView<Byte> opened);
/// Also gives each ray's brightness. `sums` is scratch of four rows.
void edge_costs(const Rules& rules, Levels levels, ImageView<const Byte> opened, ImageView<std::uint16_t> sums,
                ImageView<Cost> costs, int* brightness);
/// As `reference_forward`; `totals` must be padded with kCostCap and have one row to spare.
void forward(const Rules& rules, ImageView<const Cost> costs, ImageView<Cost> totals, int first_ray, int rows,
             int start);
/// Fills the trace's echoes, from its rays and levels. The images have the same stride.
void find_echoes(const Rules& rules, ImageView<const Byte> blurred, ImageView<const Byte> opened, Trace& trace);

}  // namespace biokern::lumen::cpu
