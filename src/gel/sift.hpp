// Telling the peaks of curvature that are spots from those on a smear, or on the rim of one large spot.
#pragma once

#include "core/function_ref.hpp"
#include "gel/blobs.hpp"
#include "gel/plan.hpp"
#include "gel/relief.hpp"

namespace biokern::gel {

/// Answers many queries at once, wherever the image is.
using Bends = FunctionRef<std::vector<Bend>(const std::vector<Query>&)>;

/// Voids the markers on smears, and leaves one in the middle of each of `blobs` that had several. They stay in raster
/// order.
void sift(const Plan& plan, std::vector<Blob> blobs, Bends bends, std::vector<Marker>& markers);

template <class Engine>
std::vector<Bend> bends_at(const Engine& engine, Relief relief, const std::vector<Query>& queries) {
  const auto query_list = engine.upload(queries);
  const Query* asked = query_list.data();
  return engine.template list<Bend>(
      std::ssize(queries), [=] BIOKERN_LAMBDA(Index i) { return relief.at(asked[i].x, asked[i].y, asked[i].sigma); });
}

/// `sift` on the engine's plane of `levels`.
template <class Engine, class Plane>
void sift_markers(const Engine& engine, const Plane& levels, const Plan& plan, std::vector<Marker>& markers) {
  const Shape shape = engine.shape;
  if (markers.empty() || static_cast<double>(std::min(shape.x, shape.y)) < 4 * plan.spot_sigma) return;
  const int factor = std::max(1, static_cast<int>(plan.spot_sigma / 2));
  const auto values = engine.binned(levels, factor);
  const Relief relief{values.data(), static_cast<int>(shape.x / factor), static_cast<int>(shape.y / factor), factor};
  const Index coarse = factor * std::max<Index>(1, std::llround(0.75 * plan.spot_sigma / factor));
  sift(
      plan, engine.blobs(levels, coarse),
      [&](const std::vector<Query>& queries) { return bends_at(engine, relief, queries); }, markers);
}

}  // namespace biokern::gel
