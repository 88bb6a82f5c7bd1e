#include "biokern/tumor.hpp"

namespace biokern::tumor {

OptionList describe(Options& options) {
  return {
      method_option(options.method),
      choice("preset", options.preset, {"liver", "brain"},
             "liver for compact lesions, brain for irregular ones that stand out"),
      option("region-weight", options.region_weight, "Weight of the evidence against smoothness", between(0, 1000)),
      option("box-weight", options.box_weight, "Weight of the box as drawn, against 1 for a box fitted to the lesion",
             between(0, 100)),
      option("sigma", options.sigma, "Edge contrast in input units", above(0)),
      option("blur", options.blur, "Denoising, as a standard deviation in pixels", between(0, 5)),
      option("neighbours", options.neighbours, "4 or 8 in a slice; 6 or 26 in a volume", between(4, 26)),
      option("padding", options.padding, "The value of pixels outside the scanned field", Bounds{}),
  };
}

}  // namespace biokern::tumor
