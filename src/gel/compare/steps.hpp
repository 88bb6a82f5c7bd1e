// What the back ends of a comparison share: its per-pixel formulas, and the steps that are written over an engine.
#pragma once

#include "gel/compare/backends.hpp"
#include "gel/fit.hpp"
#include "gel/prepare.hpp"

namespace biokern::gel {

BIOKERN_HOST_DEVICE void stack_pixel(float value, float level, float gain, float& sum, float& count) {
  const bool is_gel = !std::isnan(value);
  sum += kept_if(is_gel, (value - level) * gain);
  count += kept_if(is_gel, 1);
}

template <class Engine>
void finish_stack_with(const Engine& engine, Index gels, Stack& stack) {
  float* sums = stack.sums.data();
  float* counts = stack.counts.data();
  engine.each(0, engine.shape.size(), [=] BIOKERN_LAMBDA(Index i) {
    sums[i] /= std::max(counts[i], 1.F);
    counts[i] /= static_cast<float>(gels);
  });
}

template <class Engine>
std::vector<Blemish> find_dust_with(const Engine& engine, ImageView<const float> image, const Plan& plan) {
  Quantiser quantiser;
  std::vector<Candidate> specks;
  prepare(engine, image, plan, quantiser, &specks);
  std::vector<Blemish> dust(specks.size());
  std::ranges::transform(specks, dust.begin(), [&](Candidate speck) {
    return Blemish{speck.pixel, quantiser.origin + static_cast<float>(speck.height) / quantiser.gain};
  });
  return dust;
}

/// The engine has the shape of `original`.
template <class Engine>
Readings read_spots_with(const Engine& engine, const Image<float>& original, const Image<float>& fused,
                         const Placement& placement) {
  const auto spot_list = engine.upload(std::vector(placement.fused.begin(), placement.fused.end()));
  const auto frame_list = engine.upload(placement.frames);
  const Model* spots = spot_list.data();
  const Frame* frames = frame_list.data();
  const Surface own = surface_of(original);
  const Surface mean = surface_of(fused);
  const Levels levels = placement.levels;
  std::vector<Likeness> likenesses = engine.template list<Likeness>(
      std::ssize(placement.frames),
      [=] BIOKERN_LAMBDA(Index i) { return likeness_of(own, levels, frames[i], mean, spots[i]); });
  return {fit_with<Freedom::height>(engine, original.data(), engine.upload(placement.starts), placement.neighbours),
          std::move(likenesses)};
}

}  // namespace biokern::gel
