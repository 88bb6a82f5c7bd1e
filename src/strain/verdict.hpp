// Whether a node's displacement is right, beyond how well it correlates.
#pragma once

#include "strain/global.hpp"

namespace biokern::strain {

/// Takes a refined field as it stands.
struct Adopt {
  Nodes nodes;
  const Shift* field;
  const Estimate* searched;
  Outcome* outcomes;

  BIOKERN_HOST_DEVICE void operator()(int i, int j) const {
    const Index node = nodes.index(i, j);
    outcomes[node] = {.estimate = {.shift = field[node], .has_echo = searched[node].has_echo}, .valid = true};
  }
};

struct ShiftOf {
  Nodes nodes;
  const Outcome* outcomes;
  Shift* field;

  BIOKERN_HOST_DEVICE void operator()(int i, int j) const {
    field[nodes.index(i, j)] = outcomes[nodes.index(i, j)].estimate.shift;
  }
};

/// Judges the final field by the second frame as it warps it.
struct Verdict {
  Patches patches;
  Cell frame;
  float period;
  float min_correlation;
  /// From the warped frame back to the first.
  Match back;
  const Moments* moments;
  const Shift* field;
  /// The energy that the filter took from above the band, in each window of the first frame.
  const float* hiss;
  /// Whether the outcomes have no correlation yet.
  bool measures;
  Outcome* outcomes;

  /// The forward-backward check: a free search from where the node went must lead back to it.
  [[nodiscard]] BIOKERN_HOST_DEVICE bool returns(Index node) const {
    float near = 0;
    float far = 0;
    for (int z = -back.cross.reach.z; z <= back.cross.reach.z; ++z) {
      for (int x = -back.cross.reach.x; x <= back.cross.reach.x; ++x) {
        float& best = static_cast<float>(std::abs(z)) < period / 4 + 0.5F && std::abs(x) < 2 ? near : far;
        best = std::max(best, *back.cross.at(node, z, x));
      }
    }
    return near > far;
  }

  BIOKERN_HOST_DEVICE void operator()(int i, int j) const {
    const Nodes& nodes = patches.nodes;
    const Index node = nodes.index(i, j);
    Outcome& outcome = outcomes[node];
    Estimate& e = outcome.estimate;
    if (measures) e.rho = std::max(0.0F, std::min(back.rho(i, j, {}, back.a_norm(i, j)), 1.0F));
    // Filtered noise correlates better by chance, so an echo must stand out from all the noise that came with it.
    const float energy = back.b_energy[node];
    if (energy > kLeastEnergy) e.rho *= energy / (energy + hiss[node]);

    // At a slip, a window can match by its other side.
    const float middle = std::min(correlation_of(patches.around(moments, i, j, {1, 0})),
                                  correlation_of(patches.around(moments, i, j, {0, 1})));
    const Shift down = bend(nodes, field, i, j, {patches.spread.z, 0});
    const Shift across = bend(nodes, field, i, j, {0, patches.spread.x});
    outcome.slips = std::max(std::abs(down.z), std::abs(across.z)) > period / 4 ||
                    std::max(std::abs(down.x), std::abs(across.x)) > 1;

    // The probe's own ringing is the same on distant lines, and does not move.
    const Moments wide = patches.around(moments, i, j, {1, 3});
    const bool is_probe =
        wide.far * inverse_norm(wide.aa) * inverse_norm(wide.far_energy) > 0.4F && std::abs(e.shift.z) < period / 2;
    outcome.valid = outcome.valid && e.rho > 0 && e.rho >= min_correlation && middle >= min_correlation - 0.15F &&
                    share_outside(nodes, frame, i, j, e.shift) <= 0.04F && returns(node) && !outcome.slips && !is_probe;
  }
};

}  // namespace biokern::strain
