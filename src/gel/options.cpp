#include "biokern/gel.hpp"

namespace biokern::gel {

OptionList describe(Options& options) {
  return {method_option(options.method),
          choice("polarity", options.polarity, {"auto", "dark", "bright"},
                 "Whether spots are darker or brighter than the gel"),
          option("spot-sigma", options.spot_sigma,
                 "Standard deviation of a typical spot, in pixels; estimated if not given", between(0.5, 100)),
          option("min-height", options.min_height, "Least height of a spot, in standard deviations of the noise",
                 at_least(0))};
}

}  // namespace biokern::gel
