#include "biokern/gel.hpp"

namespace biokern::gel {

OptionList describe(Options& options) {
  return {method_option(options.method),
          choice("polarity", options.polarity, {"auto", "dark", "bright"},
                 "Whether spots are darker or brighter than the gel"),
          option("spot-sigma", options.spot_sigma,
                 "Standard deviation of a typical spot, in pixels; estimated if not given", between(0.5, 100)),
          option("threshold", options.threshold, "Noise sigmas by which a spot must stand out; 5, or 3 in paper mode",
                 at_least(0)),
          option("fit", options.fit, "Measure by fitting; when false, by summing inside the outlines"),
          option("region", options.region, "The part to analyse, as in x=40:900,y=60:1000"),
          option("white", options.white,
                 "A transmission scan's value for clear film; turns values into optical densities", above(0))};
}

}  // namespace biokern::gel
