#include "biokern/lumen.hpp"

namespace biokern::lumen {

OptionList describe(Options& options) {
  return {
      method_option(options.method),
      option("pixel-size", options.pixel_size_mm, "Millimetres a pixel, or a sample of an A-line",
             between(0.001, kCoarsestPixelMm)),
      option("frame-pitch", options.frame_pitch_mm, "Millimetres between frames", above(0)),
      option("centre", options.centre, "The catheter's axis in pixels, as x=373,y=373 (automatic)"),
      option("sheath-radius", options.sheath_radius_mm,
             "Millimetres from the axis that the contour stays beyond (automatic)", between(0.15, 0.9)),
      option("independent-frames", options.independent_frames, "Bridge each shadow from its own frame alone"),
      option("stent", options.stent, "Also find and measure the struts of a metal stent"),
      option("strut-thickness", options.strut_thickness_mm, "Millimetres through a strut and its coating",
             between(0.02, 0.3)),
  };
}

}  // namespace biokern::lumen
