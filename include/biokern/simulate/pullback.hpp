// An intravascular OCT pullback through a narrowed vessel, and its true lumen.
#pragma once

#include <cstdint>

#include "biokern/core.hpp"

namespace biokern::simulate {

struct PullbackOptions {
  std::int64_t seed = 1;
  int frames = 100;
  /// Pixels along a side, and the millimetres that they cover.
  int size = 704;
  double field_mm = 7;
  double frame_pitch_mm = 0.2;
  /// Of the healthy lumen.
  double radius_mm = 1.5;
  /// The share of its area that is lost halfway along.
  double stenosis = 0.55;
  /// From 0, on the vessel's axis, to 1, touching the wall.
  double eccentricity = 0.5;
  /// From 0 to 1: how dense the residual blood is.
  double blood = 0;
  /// Stent struts in each frame.
  int struts = 0;
  /// Side branches along the pullback, and the width of their mouths.
  int branches = 0;
  double branch_width_mm = 1;
  /// The last frames, which lie inside the guide catheter.
  int guide_frames = 0;
  /// Above 0, frames stay polar, with this many rows of size / 2 samples.
  int a_lines = 0;
  /// The share of the frames, around the middle one, that have the struts.
  double stent_share = 1;
};

[[nodiscard]] OptionList describe(PullbackOptions& options);

struct PullbackPhantom {
  /// Grey, with their spacing. The catheter's axis is in the middle.
  Image<std::uint8_t> frames;
  /// 1 inside the main vessel, or inside the guide catheter.
  Image<std::uint8_t> lumen;
  /// `frame`, `area_mm2`, and 0 or 1 for `side_branch` and `guide_catheter`.
  Table truth;
  /// Each strut's near face: `frame`, `degrees` and `radius_mm` from the axis, `distance_mm` beyond the wall, and 1 for
  /// `hidden` by the wire or the sheath.
  Table struts;
};

/// Throws InvalidInput.
[[nodiscard]] PullbackPhantom pullback(Context& context, const PullbackOptions& options = {});

/// Grey frames in a console's sepia palette, with its cut-plane line and 1 mm dots burned in.
[[nodiscard]] Image<Rgb> as_console_export(ImageView<const std::uint8_t> frames);

}  // namespace biokern::simulate
