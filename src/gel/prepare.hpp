// The default detector's first steps, over an engine: levels, dust, background and noise.
#pragma once

#include "gel/decisions.hpp"
#include "ops/planes.hpp"

namespace biokern::gel {

inline constexpr int kClippedLevel = ops::kTopLevel / 100 * 98;

template <class Engine>
struct Prepared {
  using Plane = typename Engine::template Array<Level>;

  /// The levels with dust replaced by the median.
  Plane clean;
  Plane smooth;
  Plane ground;
  Plane top_hat;
  Calibration calibration;
  /// The calibration's list of bare probes.
  decltype(std::declval<Engine>().upload(calibration.bare)) bare;
};

/// `specks`, if given, gets the pixels of dust with their new levels.
template <class Engine>
Prepared<Engine> prepare(const Engine& engine, ImageView<const float> image, const Plan& plan, Quantiser& quantiser,
                         std::vector<Candidate>* specks = nullptr) {
  using ops::Extreme;
  Prepared<Engine> planes{engine.quantise(image, plan, quantiser)};
  // Three passes of the median remove specks of up to three pixels a side.
  const auto twice = engine.median(engine.median(planes.clean));
  const auto medians = engine.median(twice);
  planes.smooth = engine.median_and_blur(twice, plan.taps);
  const auto opened = [&](const auto& plane, Index radius) {
    return engine.extreme(engine.extreme(plane, radius, Extreme::least), radius, Extreme::greatest);
  };
  planes.ground = opened(planes.smooth, plan.ground_radius);
  const auto wide_ground = opened(planes.ground, 4 * plan.ground_radius);
  planes.top_hat = engine.template plane<Level>();

  Level* clean = planes.clean.data();
  Level* top_hat = planes.top_hat.data();
  const Level* median = medians.data();
  const Level* smooth = planes.smooth.data();
  const Level* far_ground = wide_ground.data();
  Level* ground = planes.ground.data();
  engine.each(0, engine.shape.size(), [=] BIOKERN_LAMBDA(Index i) {
    // A clipped area may be wider than the opening, and is no background.
    const Level near = ground[i];
    const Level far = far_ground[i];
    ground[i] = smooth[i] > kClippedLevel ? far : near;
  });
  engine.each(0, engine.shape.size(), [=] BIOKERN_LAMBDA(Index i) { top_hat[i] = smooth[i] - ground[i]; });
  const auto greatest = engine.extreme(planes.top_hat, plan.peak_radius, Extreme::greatest);
  const Level* nearby = greatest.data();
  const Index step = sample_step(engine.shape);
  planes.calibration = calibrate(
      plan, quantiser,
      engine.template list<Probe>(divide_up(engine.shape.size(), step), [=] BIOKERN_LAMBDA(Index probe) {
        const Index i = probe * step;
        return Probe{top_hat[i], nearby[i], static_cast<Level>(std::abs(clean[i] - median[i])), median[i], ground[i]};
      }));
  planes.bare = engine.upload(planes.calibration.bare);

  // The median also clips small spots, so only what stands far above both the noise and the spot beneath is dust.
  const int dust = static_cast<int>(5 * planes.calibration.roughness);
  const auto is_dust = [=] BIOKERN_LAMBDA(Index i) { return clean[i] - median[i] > dust + 2 * top_hat[i]; };
  if (specks) *specks = engine.collect(is_dust, [] BIOKERN_LAMBDA(std::uint32_t /*i*/) { return true; }, median);
  engine.each_where(is_dust, [=] BIOKERN_LAMBDA(std::uint32_t i, int /*x*/, int /*y*/) { clean[i] = median[i]; });
  return planes;
}

}  // namespace biokern::gel
