#include "report/fan.hpp"

#include <numbers>

namespace biokern::report {

Fan::Fan(const strain::Result& result, Shape frame, Index size) : result_(result) {
  Point end_mm{-INFINITY, -INFINITY};
  for (Index line = 0; line < frame.x; ++line) {
    for (const Index sample : {Index{0}, frame.y}) {
      const Point place = position_mm(result, static_cast<double>(line), static_cast<double>(sample));
      corner_mm_ = {std::min(corner_mm_.x, place.x), std::min(corner_mm_.y, place.y)};
      end_mm = {std::max(end_mm.x, place.x), std::max(end_mm.y, place.y)};
    }
  }
  pixel_mm_ = std::max(end_mm.x - corner_mm_.x, end_mm.y - corner_mm_.y) / static_cast<double>(size - 1);
  shape_ = {std::lround((end_mm.x - corner_mm_.x) / pixel_mm_) + 1,
            std::lround((end_mm.y - corner_mm_.y) / pixel_mm_) + 1};

  const double apex_mm = result.settings.apex_mm.value_or(0);
  const auto lines = static_cast<double>(frame.x);
  const double radians = result.settings.sector_degrees.value_or(0) * std::numbers::pi / 180 * lines / (lines - 1);
  const double depth_mm = result.spacing_mm.y.value_or(0) * static_cast<double>(frame.y);
  for (Index row = 0; row < shape_.y; ++row) {
    for (Index column = 0; column < shape_.x; ++column) {
      const double x = corner_mm_.x + static_cast<double>(column) * pixel_mm_;
      const double z = corner_mm_.y + static_cast<double>(row) * pixel_mm_ + apex_mm;
      sources_.push_back({std::atan2(x, z) / radians + 0.5, (std::sqrt(x * x + z * z) - apex_mm) / depth_mm});
    }
  }
}

Point Fan::pixel_at(double line, double sample) const {
  const Point place = position_mm(result_, line, sample);
  return {(place.x - corner_mm_.x) / pixel_mm_, (place.y - corner_mm_.y) / pixel_mm_};
}

Picture Fan::convert(const Picture& beams) const {
  Picture picture(shape_, kInk);
  const auto among = [](double share, Index count) { return static_cast<Index>(share * static_cast<double>(count)); };
  for (Index i = 0; i < picture.size(); ++i) {
    const auto [across, down] = sources_[i];
    if (across >= 0 && across < 1 && down >= 0 && down < 1)
      picture[i] = beams(among(across, beams.shape().x), among(down, beams.shape().y));
  }
  return picture;
}

}  // namespace biokern::report
