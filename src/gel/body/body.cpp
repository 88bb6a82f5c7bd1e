#include "gel/body/body.hpp"

#include "core/parallel.hpp"
#include "core/quantile.hpp"
#include "gel/inputs.hpp"
#include "ops/scale_space.hpp"

namespace biokern::gel {
namespace {

/// Empty if the image is flat or not finite.
Thumbnail thumbnail_of(Context& context, ImageView<const float> image, Index cell, Polarity polarity) {
  const Image<Level> small = binned_levels(context, image, cell);
  if (small.size() == 0) return {};
  const Shape shape = small.shape();
  const float sign = polarity == Polarity::dark ? -1 : 1;
  std::vector<float> middle;
  for (Index y = shape.y / 5; y < shape.y - shape.y / 5; y += 2) {
    for (Index x = shape.x / 5; x < shape.x - shape.x / 5; x += 2)
      middle.push_back(sign * static_cast<float>(small(x, y)));
  }
  const float bare = quantile(middle, 0.1);
  const float range = quantile(middle, 0.995) - bare;
  if (range == 0) return {};
  Thumbnail scan(context, shape);
  std::ranges::transform(small, scan.begin(),
                         [=](Level level) { return (sign * static_cast<float>(level) - bare) / range; });
  return scan;
}

}  // namespace

void Body::leave_out(const Box& cells) {
  for (Index y = std::max<Index>(cells.y.begin, 0); y < std::min(cells.y.end, cells_.y); ++y) {
    for (Index x = std::max<Index>(cells.x.begin, 0); x < std::min(cells.x.end, cells_.x); ++x) {
      outside_[y * cells_.x + x] = 1;
      whole_ = false;
    }
  }
}

std::vector<Box> Body::left_out(const Box& region) const {
  const auto pixels = [&](Range cells, Index count, Range whole) {
    return Range{whole.begin + cells.begin * cell_, cells.end == count ? whole.end : whole.begin + cells.end * cell_};
  };
  std::vector<Box> boxes;
  for (Index y = 0; y < cells_.y && !whole_; ++y) {
    for (Index x = 0; x < cells_.x; ++x) {
      const Index first = x;
      while (x < cells_.x && !has_cell(x, y)) ++x;
      if (x > first) boxes.push_back({pixels({first, x}, cells_.x, region.x), pixels({y, y + 1}, cells_.y, region.y)});
    }
  }
  return boxes;
}

Body find_body(Context& context, ImageView<const float> image, Polarity polarity) {
  const auto [shorter, longer] = std::minmax(image.shape.x, image.shape.y);
  if (shorter < 200) return {};
  const Index cell = std::clamp<Index>((longer + 256) / 512, 1, shorter / 200);
  const Thumbnail scan = thumbnail_of(context, image, cell, polarity);
  if (scan.size() == 0) return {};
  Body body(image.shape, cell);
  Thumbnail smooth;
  parallel_tasks(context, 2, [&](Index task, int /*worker*/) {
    if (task == 0) return leave_out_borders(context, scan, body);
    smooth = ops::blurred(context, scan, 1.2);
  });
  leave_out_blanks(scan, body);
  leave_out_lanes(smooth, body);
  leave_out_writing(context, smooth, body);
  return body;
}

}  // namespace biokern::gel
