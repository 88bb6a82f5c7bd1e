// The part of a scan that is gel.
#pragma once

#include <vector>

#include "biokern/gel.hpp"

namespace biokern::gel {

/// Square cells over an image, each of them gel or not. The last in a row or column takes the pixels that remain.
class Body {
 public:
  /// All of any image.
  Body() = default;
  /// All of an image of `shape`, so far.
  Body(Shape shape, Index cell)
      : shape_(shape), cell_(cell), cells_{shape.x / cell, shape.y / cell}, outside_(cells_.size()) {}

  [[nodiscard]] bool is_whole() const { return whole_; }
  [[nodiscard]] bool has_cell(Index x, Index y) const { return whole_ || outside_[y * cells_.x + x] == 0; }
  [[nodiscard]] bool contains(Index x, Index y) const {
    return whole_ ||
           has_cell(std::clamp<Index>(x / cell_, 0, cells_.x - 1), std::clamp<Index>(y / cell_, 0, cells_.y - 1));
  }
  /// The pixel with this number in raster order.
  [[nodiscard]] bool contains(Index pixel) const { return whole_ || contains(pixel % shape_.x, pixel / shape_.x); }

  /// `cells` may reach beyond the image.
  void leave_out(const Box& cells);
  /// What is not gel, as boxes that do not overlap, in the pixels of an image of which this one is the `region`.
  [[nodiscard]] std::vector<Box> left_out(const Box& region) const;

 private:
  Shape shape_;
  Index cell_ = 1;
  Shape cells_;
  std::vector<std::uint8_t> outside_;
  bool whole_ = true;
};

/// A scan at about 512 pixels a side. Bare gel is near 0, and the darkest spots are near 1.
using Thumbnail = Image<float>;

/// Leaves out what lies beyond the gel's edges and its dye front, blank corners, a marker lane, and writing.
///
/// An image of under 200 pixels a side is taken for a crop, and is all gel.
[[nodiscard]] Body find_body(Context& context, ImageView<const float> image, Polarity polarity);

// Each of these leaves one kind of thing out of a body that has a cell for each pixel of the thumbnail.
void leave_out_borders(Context& context, const Thumbnail& scan, Body& body);
void leave_out_blanks(const Thumbnail& scan, Body& body);
void leave_out_lanes(const Thumbnail& smooth, Body& body);
void leave_out_writing(Context& context, const Thumbnail& smooth, Body& body);

}  // namespace biokern::gel
