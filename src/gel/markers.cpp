// A reviewer's edits, applied to the markers.
#include "core/fail.hpp"
#include "gel/plan.hpp"

namespace biokern::gel {
namespace {

class Editor {
 public:
  Editor(const Plan& plan, Shape shape, std::vector<Marker>& markers) : plan_(plan), shape_(shape), markers_(markers) {}

  void apply(const Edit& edit) {
    ++number_;
    const bool several = edit.kind == Edit::Kind::split || edit.kind == Edit::Kind::merge;
    if (edit.points.size() < (several ? 2 : 1))
      refuse("edit {} needs at least {}", number_, several ? "two points" : "one point");
    std::vector<Point> named = edit.kind == Edit::Kind::add ? std::vector<Point>() : edit.points;
    if (edit.kind == Edit::Kind::split) named = {mean_of(edit.points)};
    if (edit.kind == Edit::Kind::remove) std::erase_if(named, [&](Point point) { return is_left_out(point); });
    const std::vector<Point> taken = take(named);
    if (edit.kind == Edit::Kind::add || edit.kind == Edit::Kind::split) {
      for (const Point point : edit.points) add(point, 0);
    }
    if (edit.kind != Edit::Kind::merge) return;
    const Point middle = mean_of(taken);
    double extent = 0;
    for (const Point point : taken) extent = std::max(extent, std::hypot(point.x - middle.x, point.y - middle.y));
    add(middle, extent);
  }

 private:
  static Point mean_of(const std::vector<Point>& points) {
    Point sum;
    for (const Point point : points) sum = {sum.x + point.x, sum.y + point.y};
    return {sum.x / static_cast<double>(points.size()), sum.y / static_cast<double>(points.size())};
  }

  [[nodiscard]] Point place_of(const Marker& marker) const {
    const auto [y, x] = std::div(Index{marker.pixel}, shape_.x);
    return {static_cast<double>(x), static_cast<double>(y)};
  }

  [[nodiscard]] bool is_in_image(Point point) const {
    return point.x > -0.5 && point.y > -0.5 && point.x < shape_.x - 0.5 && point.y < shape_.y - 0.5;
  }

  [[nodiscard]] bool is_left_out(Point point) const {
    return is_in_image(point) && !plan_.body.contains(std::llround(point.x), std::llround(point.y));
  }

  void add(Point point, double extent) {
    if (!is_in_image(point))
      refuse("edit {} has a point outside the analysed area; remove it, or widen the region", number_);
    markers_.push_back({static_cast<std::uint32_t>(std::llround(point.y) * shape_.x + std::llround(point.x)),
                        static_cast<float>(extent)});
  }

  /// Removes the markers that `points` name, and returns where they were. Several may name one.
  std::vector<Point> take(const std::vector<Point>& points) {
    std::vector<Point> places;
    for (const Point point : points) {
      const auto gap = [&](const Marker& marker) {
        return std::hypot(place_of(marker).x - point.x, place_of(marker).y - point.y) - marker.extent;
      };
      const auto nearest = std::ranges::min_element(markers_, {}, gap);
      if (nearest == markers_.end() || !(gap(*nearest) <= 3 * plan_.spot_sigma)) {
        refuse(
            "edit {} has a point with no spot near it; replay edits with the image and settings that they were made on",
            number_);
      }
      places.push_back(place_of(*nearest));
    }
    std::erase_if(markers_, [&](const Marker& marker) { return std::ranges::count(places, place_of(marker)) > 0; });
    return places;
  }

  const Plan& plan_;
  Shape shape_;
  std::vector<Marker>& markers_;
  int number_ = 0;
};

}  // namespace

void finish_markers(const Plan& plan, Shape shape, std::vector<Marker>& markers) {
  for (Marker& marker : markers) marker.is_void |= !plan.body.contains(marker.pixel);
  Editor editor(plan, shape, markers);
  for (const Edit& edit : plan.edits) editor.apply(edit);
  std::erase_if(markers, std::mem_fn(&Marker::is_void));
  std::ranges::stable_sort(markers, {}, &Marker::pixel);
  markers.erase(std::ranges::unique(markers, {}, &Marker::pixel).begin(), markers.end());
  if (markers.size() >= ops::kClaimStep) {
    refuse("the image has {} peaks, far more than a gel; raise spot-sigma or threshold", markers.size());
  }
}

std::vector<std::uint32_t> pixels_of(const std::vector<Marker>& markers) {
  std::vector<std::uint32_t> pixels(markers.size());
  std::ranges::transform(markers, pixels.begin(), &Marker::pixel);
  return pixels;
}

}  // namespace biokern::gel
