// Strain fields as pictures.
#pragma once

#include "biokern/strain.hpp"
#include "report/fan.hpp"
#include "report/page.hpp"

namespace biokern::report {

/// Draws a result's fields in colour over the B-mode picture of its first frame.
class Elastogram {
 public:
  /// The picture is about `size` pixels along its longer side, and to scale if both spacings are known.
  Elastogram(ImageView<const std::uint8_t> b_mode, const strain::Result& result, Index size);

  struct Scale {
    std::string title;
    Window window;
    /// The legend shows values times this.
    double factor = 1;
    bool hides_invalid = true;
  };

  /// A scale over most of the valid values.
  [[nodiscard]] Scale scale_for(const Image<float>& field, std::string title, double factor = 1) const;
  [[nodiscard]] Picture draw(const Image<float>& field, const Scale& scale) const;
  /// `region` is in lines and samples.
  void mark(Picture& picture, const Box& region, std::string_view label) const;

 private:
  void draw_legend(Picture& picture, const Scale& scale) const;

  const strain::Result& result_;
  Shape frame_;
  /// With a column for each place across the beams.
  Picture b_mode_;
  std::optional<Fan> fan_;
};

/// Adds the pair's figures and maps, and returns its axial elastogram with `regions` marked: target, then background.
[[nodiscard]] Picture add_pair(Page& page, ImageView<const float> frame, const strain::Result& result,
                               std::span<const Box> regions);
/// Adds the pairs' scores, and the strain that `total` accumulated from the frame `first` on.
void add_sequence(Page& page, ImageView<const float> first, const strain::Result& total,
                  std::span<const strain::PairScore> pairs);

}  // namespace biokern::report
