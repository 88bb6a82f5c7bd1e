// A contrast CT of the upper abdomen with one liver tumour, its truth, and a user's prompt.
#pragma once

#include "biokern/tumor.hpp"

namespace biokern::simulate {

struct CtOptions {
  /// Pixels along x and y, which span 360 mm.
  int size = 256;
  int slices = 40;
  double slice_step_mm = 2;
  double diameter_mm = 44;
  /// The tumour's density minus the liver's.
  double contrast_hu = -40;
  double noise_hu = 15;
  std::int64_t seed = 1;
};

[[nodiscard]] OptionList describe(CtOptions& options);

struct CtPhantom {
  /// Hounsfield units.
  Image<float> image;
  /// 1 on the tumour.
  Image<std::uint8_t> truth;
  /// A box with a margin of 15%, and a stroke on the middle slice.
  tumor::Prompt prompt;
};

/// The tumour is lobed, with a dark core, and vessels pass beside it.
[[nodiscard]] CtPhantom ct(Context& context, CtOptions options = {});

}  // namespace biokern::simulate
