// The default detector, written once over an engine that supplies the filters and the loops; see reference/engine.hpp.
#pragma once

#include "gel/backends.hpp"
#include "gel/curvature.hpp"
#include "gel/fit.hpp"
#include "gel/prepare.hpp"
#include "gel/sift.hpp"

namespace biokern::gel {

/// The peaks of least curvature at one scale. `noise` is that of the finest scale, which sets it.
template <class Engine>
std::vector<Candidate> find_peaks(const Engine& engine, const Prepared<Engine>& planes, const Plan& plan, int scale,
                                  double& noise) {
  const int width = static_cast<int>(engine.shape.x);
  const int height = static_cast<int>(engine.shape.y);
  const double sigma = scale_sigma(plan, scale);
  const std::vector<float> taps = ops::wide_taps(sigma);
  const auto blurred = engine.blur(planes.clean, taps);
  const float* smooth = blurred.data();
  // The pixels that have all eight neighbours in memory. Those in the first and last column are never peaks.
  const Index first = width + 1;
  const Index end = engine.shape.size() - first;
  const Index step = sample_step(engine.shape);
  const std::uint32_t* bare = planes.bare.data();
  const std::vector<float> twists =
      engine.template list<float>(std::ssize(planes.calibration.bare), [=] BIOKERN_LAMBDA(Index i) {
        return std::abs(twist(smooth + std::clamp(bare[i] * step, first, end - 1), width));
      });
  // Coarse scales mistake crowded spots for noise.
  const double own_noise = white_noise(planes.calibration, twists, taps);
  if (scale == 0) noise = own_noise;
  const auto threshold = static_cast<float>(plan.threshold * std::min(own_noise, 1.3 * noise) * curvature_gain(taps));

  // With a row of zeros above and below, so that every pixel has four neighbours in memory.
  auto curvatures = engine.template plane<float>(2);
  float* curvature = curvatures.data() + width;
  engine.each(first, end, [=] BIOKERN_LAMBDA(Index i) { curvature[i] = least_curvature(smooth + i, width); });
  engine.each(0, std::max(width, height), [=] BIOKERN_LAMBDA(Index i) {
    if (i < width) {
      for (const Index row : {-1, 0, height - 1, height}) curvature[row * width + i] = 0;
    }
    if (i > 0 && i < height - 1) curvature[i * width] = curvature[i * width + width - 1] = 0;
  });
  const Level* top_hat = planes.top_hat.data();
  // Trains of real spots also lie on streaks, but crossings are faint.
  const int faint = planes.calibration.top / 10;
  const int reach = static_cast<int>(4 * sigma) + 2;
  const int stride = static_cast<int>(std::lround(1.5 * sigma));
  return engine.collect(
      [=] BIOKERN_LAMBDA(Index i) {
        const float* own = curvature + i;
        const float around = std::max(std::max(own[-1], own[1]), std::max(own[-width], own[width]));
        return kept_if(*own >= around, *own) > threshold;
      },
      [=] BIOKERN_LAMBDA(std::uint32_t i) {
        const int x = i % width;
        const int y = i / width;
        return is_prominent({curvature, width, height}, x, y, reach) &&
               (top_hat[i] > faint || !is_crossing({smooth, width, height}, x, y, stride));
      },
      top_hat);
}

template <class Engine>
std::vector<Marker> find_markers(const Engine& engine, const Prepared<Engine>& planes, const Plan& plan,
                                 double& noise) {
  std::vector<Marker> markers;
  const Shape shape = engine.shape;
  for (int scale = 0; scale < kScales && std::min(shape.x, shape.y) >= 3; ++scale) {
    add_peaks(shape, find_peaks(engine, planes, plan, scale, noise), 1.8 * scale_sigma(plan, scale), markers);
  }
  sift_markers(engine, planes.clean, plan, markers);
  // Only the brightest spots can be saturated.
  const auto bright = static_cast<int>(std::max(0.85 * planes.calibration.top, 10 * planes.calibration.roughness));
  const int radius = std::max<int>(1, std::lround(0.6 * plan.spot_sigma));
  const Grid<Level> smooth{planes.smooth.data(), static_cast<int>(shape.x), static_cast<int>(shape.y)};
  const Grid<Level> clean{planes.clean.data(), smooth.width, smooth.height};
  const Level* top_hat = planes.top_hat.data();
  add_flat_tops(plan, shape,
                engine.collect([=] BIOKERN_LAMBDA(Index i) { return 2 * top_hat[i] > bright; },
                               [=] BIOKERN_LAMBDA(std::uint32_t i) {
                                 if (is_clipped(clean, i % clean.width, i / clean.width)) return true;
                                 return (top_hat[i] > bright || smooth.values[i] > kClippedLevel) &&
                                        is_level(smooth, i % smooth.width, i / smooth.width, radius, top_hat[i]);
                               },
                               top_hat),
                markers);
  finish_markers(plan, shape, markers);
  return markers;
}

/// A marker as the outlines need it.
struct Site {
  int x;
  int y;
  float extent;

  [[nodiscard]] BIOKERN_HOST_DEVICE bool reaches(int at_x, int at_y, float radius) const {
    const auto dx = static_cast<float>(at_x - x);
    const auto dy = static_cast<float>(at_y - y);
    return dx * dx + dy * dy <= (radius + extent) * (radius + extent);
  }
};

/// Floods the top-hat from a small disc at each marker, down to 15% of the spot's height or to the noise.
template <class Engine>
void outline(const Engine& engine, const Prepared<Engine>& planes, const Plan& plan, const std::vector<Marker>& found,
             typename Engine::template Array<std::int32_t>& result, std::vector<Sums>& sums) {
  std::vector<Site> places(found.size());
  std::ranges::transform(found, places.begin(), [&](const Marker& marker) {
    return Site{static_cast<int>(marker.pixel % engine.shape.x), static_cast<int>(marker.pixel / engine.shape.x),
                marker.extent};
  });
  const auto site_list = engine.upload(places);
  const auto claim_plane = engine.nearest_sites(pixels_of(found));
  auto relief_plane = engine.template plane<Level>();
  const Site* sites = site_list.data();
  const ops::Claim* claims = claim_plane.data();
  const Level* top_hat = planes.top_hat.data();
  Level* relief = relief_plane.data();
  std::int32_t* labels = result.data();
  const int width = static_cast<int>(engine.shape.x);
  const int height = static_cast<int>(engine.shape.y);
  const Floor floor = planes.calibration.floor;
  const auto sigma = static_cast<float>(plan.spot_sigma);
  engine.each(0, engine.shape.size(), [=] BIOKERN_LAMBDA(Index i) {
    relief[i] = ops::kTopLevel - top_hat[i];
    labels[i] = 0;
  });
  const int bare = floor.residual + 3 * floor.sigma;
  const auto may_be_spot = [=] BIOKERN_LAMBDA(Index i) {
    return claims[i] < (top_hat[i] <= bare ? 2 * ops::kClaimStep : ops::kUnclaimed);
  };
  engine.each_where(may_be_spot, [=] BIOKERN_LAMBDA(std::uint32_t i, int x, int y) {
    const auto spot = static_cast<std::int32_t>(ops::site_of(claims[i]));
    const Site site = sites[spot];
    if (site.reaches(x, y, 3.5F * sigma)) labels[i] = site.reaches(x, y, 0.7F * sigma) ? spot + 1 : ops::kUnlabelled;
  });
  if (!found.empty()) engine.watershed(relief_plane, result);
  const auto is_labelled = [=] BIOKERN_LAMBDA(Index i) { return labels[i] != 0; };
  engine.each_where(is_labelled, [=] BIOKERN_LAMBDA(std::uint32_t i, int x, int y) {
    const Site site = sites[labels[i] - 1];
    const Index peak = Index{site.y} * width + site.x;
    const bool low = 20 * (top_hat[i] - floor.residual) < 3 * (top_hat[peak] - floor.residual);
    if (i != peak && (low || !site.reaches(x, y, 3.5F * sigma))) labels[i] = 0;
  });

  const Level* clean = planes.clean.data();
  const Level* ground = planes.ground.data();
  sums = engine.totals(std::ssize(found), [=] BIOKERN_LAMBDA(Index spot, int part, int parts) {
    const Site site = sites[spot];
    const int reach = static_cast<int>(3.5F * sigma + site.extent);
    Sums own;
    for (int y = std::max(0, site.y - reach); y <= std::min(height - 1, site.y + reach); ++y) {
      for (int x = std::max(0, site.x - reach) + part; x <= std::min(width - 1, site.x + reach); x += parts) {
        const Index i = Index{y} * width + x;
        if (labels[i] == spot + 1) own.add(x, y, clean[i], ground[i], top_hat[i]);
      }
    }
    return own;
  });
}

/// The place and width that a fit starts from.
BIOKERN_HOST_DEVICE Model shape_of(Marker marker, std::uint32_t width, float sigma) {
  const std::uint32_t row = marker.pixel / width;
  const float spread = marker.is_flat ? std::max(sigma, 0.8F * marker.extent) : sigma + 0.5F * marker.extent;
  return {static_cast<float>(marker.pixel % width), static_cast<float>(row), spread, spread};
}

template <class Engine>
std::vector<Model> fit_spots(const Engine& engine, const Prepared<Engine>& planes, const Plan& plan,
                             const std::vector<Marker>& found) {
  const auto marker_list = engine.upload(found);
  auto start_list = engine.template array<Model>(std::ssize(found));
  const Marker* markers = marker_list.data();
  Model* starts = start_list.data();
  const Level* top_hat = planes.top_hat.data();
  const Level* ground = planes.ground.data();
  const auto width = static_cast<std::uint32_t>(engine.shape.x);
  const auto sigma = static_cast<float>(plan.spot_sigma);
  const int residual = planes.calibration.floor.residual;
  engine.each(0, std::ssize(found), [=] BIOKERN_LAMBDA(Index spot) {
    const Marker marker = markers[spot];
    const auto seen = static_cast<float>(std::max(top_hat[marker.pixel] - residual, 1));
    Model start = shape_of(marker, width, sigma);
    start.height = marker.is_flat ? 2 * seen : seen;
    start.cap = marker.is_flat ? seen : INFINITY;
    start.ground = static_cast<float>(ground[marker.pixel] + residual);
    starts[spot] = start;
  });
  std::vector<Model> shapes(found.size());
  std::ranges::transform(found, shapes.begin(), [&](Marker marker) { return shape_of(marker, width, sigma); });
  return fit_with<Freedom::all>(engine, planes.clean.data(), start_list, Neighbours(shapes));
}

template <class Engine>
Detection best_with(const Engine& engine, ImageView<const float> image, const Plan& plan) {
  Detection detection;
  const Prepared<Engine> planes = prepare(engine, image, plan, detection.quantiser);
  detection.floor = planes.calibration.floor;
  const std::vector<Marker> markers = find_markers(engine, planes, plan, detection.noise);
  auto labels = engine.template plane<std::int32_t>();
  outline(engine, planes, plan, markers, labels, detection.sums);
  if (plan.fit) detection.models = fit_spots(engine, planes, plan, markers);
  detection.labels = engine.finish(std::move(labels), image.memory);
  return detection;
}

}  // namespace biokern::gel
