// What a lumen's report shows of the frames' pixels.
#pragma once

#include "biokern/lumen.hpp"
#include "report/picture.hpp"

namespace biokern::report {

/// A cross-section for each slide, and each frame's column of the cut along the vessel.
class FrameViews {
 public:
  /// The side of a cross-section as it is shown, and the height of the cut.
  static constexpr Index kSide = 440;

  /// Of `result` it reads only what `lumen::Watcher` is given.
  FrameViews(const lumen::Result& result, int channels, int cut_degrees);

  /// Several threads may call it at once, each for another frame.
  void see(const lumen::Result& result, Index frame, const std::uint8_t* bytes);
  /// Reads the frames that were not seen, and returns the cross-section of `chosen`, which also gets a slide.
  [[nodiscard]] Picture complete(Context& context, const lumen::Pullback& pullback, const lumen::Result& result,
                                 Index chosen);

  /// Where a place, in millimetres from the axis, lies on a cross-section.
  [[nodiscard]] Point on_section(Point mm) const;

  int cut_degrees;
  /// For each frame, its cross-section as a data URL. A long pullback has one for every few frames.
  std::vector<std::string> slides;
  Picture columns;

 private:
  template <class Pixel>
  [[nodiscard]] Image<Pixel> section(const lumen::Result& result, Index frame, ImageView<const Pixel> pixels) const;

  /// A pixel of a polar frame's cross-section.
  struct Bearing {
    std::uint16_t direction;
    std::int32_t samples;
  };

  int channels_;
  std::vector<std::uint8_t> is_seen_;
  /// Of other frames, the square that is shown, and how many of its pixels along a side make one of the section.
  Box square_;
  Index step_ = 1;
  std::vector<Bearing> bearings_;
  /// The axis on a cross-section, and its pixels to a millimetre.
  Point axis_;
  double scale_;
};

}  // namespace biokern::report
