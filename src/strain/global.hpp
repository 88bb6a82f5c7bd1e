// The global refinement. Around the field that warped the second frame, each node's patch of samples gives a quadratic
// in its displacement. Their sum, plus a penalty on the field's second differences, is minimised over all nodes at
// once.
#pragma once

#include "strain/fields.hpp"

namespace biokern::strain {

/// Sums over a patch of a, of the warped frame b, and of a's gradient.
struct Moments {
  float aa = 0;
  float ab = 0;
  float bb = 0;
  float zz = 0;
  float zx = 0;
  float xx = 0;
  Shift with_a;
  Shift with_b;
  /// Of a with itself some lines on, where speckle no longer correlates.
  float far = 0;
  float far_energy = 0;
};

/// Patches tile the frame, so three by three of them make about a kernel.
struct Patches {
  Nodes nodes;
  /// Nodes from a patch to the next that does not overlap it.
  Cell spread;
  Cell size;

  [[nodiscard]] static Patches of(const Nodes& nodes, Cell spread) {
    return {nodes,
            spread,
            {std::min(nodes.step.z * spread.z, nodes.kernel.z), std::min(nodes.step.x * spread.x, nodes.kernel.x)}};
  }
  [[nodiscard]] BIOKERN_HOST_DEVICE Cell corner(int i, int j) const {
    const Cell centre = nodes.centre(i, j);
    return {centre.z - size.z / 2, centre.x - size.x / 2};
  }
  /// Lines to the patch that `Moments::far` compares with.
  [[nodiscard]] BIOKERN_HOST_DEVICE int far_lines(int j) const { return 2 * j < nodes.count.x ? 24 : -24; }

  /// Those of a node's patch, and of its neighbours within `reach`, that tell how well the frames match.
  [[nodiscard]] BIOKERN_HOST_DEVICE Moments around(const Moments* moments, int i, int j, Cell reach) const {
    Moments sum;
    for (int r = -reach.z; r <= reach.z; ++r) {
      for (int c = -reach.x; c <= reach.x; ++c) {
        if (!nodes.holds(i + r * spread.z, j + c * spread.x)) continue;
        const Moments& one = moments[nodes.index(i + r * spread.z, j + c * spread.x)];
        sum.aa += one.aa;
        sum.ab += one.ab;
        sum.bb += one.bb;
        sum.far += one.far;
        sum.far_energy += one.far_energy;
      }
    }
    return sum;
  }
};

BIOKERN_HOST_DEVICE float correlation_of(const Moments& m) { return m.ab * inverse_norm(m.aa) * inverse_norm(m.bb); }

/// The derivative to sixth order, from the differences of the samples one, two and three apart on both sides.
inline constexpr std::array<float, 3> kSlopeTaps{0.75F, -0.15F, 1 / 60.0F};

struct PatchMoments {
  Patches patches;
  Plane a;
  Plane b;
  Moments* moments;

  BIOKERN_HOST_DEVICE void operator()(int i, int j) const {
    constexpr std::array<float, 3> kWeights = kSlopeTaps;
    const Cell corner = patches.corner(i, j);
    const int far = patches.far_lines(j);
    Moments m;
    for (int z = corner.z; z < corner.z + patches.size.z; ++z) {
      for (int x = corner.x; x < corner.x + patches.size.x; ++x) {
        const float* own = a.at(z, x);
        const float other = *b.at(z, x);
        Shift g;
        BIOKERN_UNROLL
        for (int k = 1; k <= 3; ++k) {
          g.z += kWeights[k - 1] * (own[k * a.stride()] - own[-k * a.stride()]);
          g.x += kWeights[k - 1] * (own[k] - own[-k]);
        }
        m = {m.aa + *own * *own,
             m.ab + *own * other,
             m.bb + other * other,
             m.zz + g.z * g.z,
             m.zx + g.z * g.x,
             m.xx + g.x * g.x,
             {m.with_a.z + g.z * *own, m.with_a.x + g.x * *own},
             {m.with_b.z + g.z * other, m.with_b.x + g.x * other},
             m.far + *own * own[far],
             m.far_energy + own[far] * own[far]};
      }
    }
    moments[patches.nodes.index(i, j)] = m;
  }
};

/// A node's part of the system for the change of the field.
struct Term {
  /// The Hessian of its patch's misfit, in units of that patch's noise, and minus its gradient.
  float zz;
  float zx;
  float xx;
  Shift pull;
  /// The weights of the second differences around it, down and across, for each component.
  Shift down;
  Shift across;
};

/// A field's second difference at a node; 0 where a neighbour is missing.
BIOKERN_HOST_DEVICE Shift bend(const Nodes& nodes, const Shift* field, int i, int j, Cell move) {
  if (!nodes.holds(i - move.z, j - move.x) || !nodes.holds(i + move.z, j + move.x)) return {};
  const Shift before = field[nodes.index(i - move.z, j - move.x)];
  const Shift own = field[nodes.index(i, j)];
  const Shift after = field[nodes.index(i + move.z, j + move.x)];
  return {(before.z - own.z) + (after.z - own.z), (before.x - own.x) + (after.x - own.x)};
}

struct MakeTerm {
  /// Even frames that match perfectly count as if this share of their energy were noise.
  static constexpr float kLeastNoise = 0.01F;
  /// The penalty on axial and lateral second differences, down the lines and across them.
  static constexpr Shift kDown{60, 25};
  static constexpr Shift kAcross{30, 25};

  Patches patches;
  Cell frame;
  /// Samples in a period of the carrier, which set the scale of axial errors.
  float period;
  const Moments* moments;
  const Shift* field;
  Term* terms;

  BIOKERN_HOST_DEVICE void operator()(int i, int j) const {
    const Nodes& nodes = patches.nodes;
    const Index node = nodes.index(i, j);
    const Moments& own = moments[node];
    const Moments near = patches.around(moments, i, j, {1, 1});
    const float rho = correlation_of(near);
    const float gain = std::sqrt(near.aa) * inverse_norm(near.bb);
    const float noise = (2 * std::max(1 - rho, 0.0F) + kLeastNoise) * near.aa / 9;
    const float inside = 1 - ramp(share_outside(nodes, frame, i, j, field[node]), 0.2F, 0.35F);
    const float weight = noise > kLeastEnergy ? inside * ramp(rho, 0.2F, 0.6F) / noise : 0;
    Term term{weight * own.zz,
              weight * own.zx,
              weight * own.xx,
              {weight * (own.with_a.z - gain * own.with_b.z), weight * (own.with_a.x - gain * own.with_b.x)}};

    // Cauchy's weights: a bend that stands far above the noise is an edge, and costs little.
    const float unit = period / 6;
    const float usual = 0.03F + 0.05F * std::sqrt(std::max(1 - rho, 0.0F));
    const auto weights = [&](Cell move, Shift stiffness) -> Shift {
      if (!nodes.holds(i - move.z, j - move.x) || !nodes.holds(i + move.z, j + move.x)) return {};
      const Shift d = bend(nodes, field, i, j, move);
      const float ease = 1 / (1 + (d.z * d.z / (unit * unit) + d.x * d.x / 4) / (usual * usual));
      return {ease * stiffness.z / (unit * unit), ease * stiffness.x};
    };
    term.down = weights({patches.spread.z, 0}, {kDown.z, kDown.x});
    term.across = weights({0, patches.spread.x}, {kAcross.z, kAcross.x});
    terms[node] = term;
  }
};

/// One step of Chebyshev's iteration. It needs no sums over all nodes, so every back end takes the same steps.
struct Relax {
  static constexpr int kSteps = 24;
  /// The steps damp the errors between this and 1 in the spectrum of the scaled system.
  static constexpr float kSlowest = 0.006F;

  Patches patches;
  const Term* terms;
  /// The field that warped the frame, and the latest one.
  const Shift* start;
  const Shift* now;
  /// The one before the latest, and the next. The next may replace any but the latest.
  const Shift* earlier;
  Shift* next;
  float momentum;
  float stride;

  BIOKERN_HOST_DEVICE void operator()(int i, int j) const {
    const Nodes& nodes = patches.nodes;
    const Index node = nodes.index(i, j);
    const Term& own = terms[node];
    const Shift u = now[node];
    const Shift change{u.z - start[node].z, u.x - start[node].x};
    Shift force{own.pull.z - own.zz * change.z - own.zx * change.x, own.pull.x - own.zx * change.z - own.xx * change.x};
    // The node's own Hessian, with the sums of the penalty's magnitudes on its diagonal, bounds the spectrum by 1.
    Shift scale{1.001F * own.zz + 1e-6F, 1.001F * own.xx + 1e-6F};
    const auto add = [&](Cell move, Shift Term::* weights) {
      BIOKERN_UNROLL
      for (int k = -1; k <= 1; ++k) {
        if (!nodes.holds(i + k * move.z, j + k * move.x)) continue;
        const Shift w = terms[nodes.index(i + k * move.z, j + k * move.x)].*weights;
        const Shift d = bend(nodes, now, i + k * move.z, j + k * move.x, move);
        const float share = k == 0 ? -2 : 1;
        force = {force.z - share * w.z * d.z, force.x - share * w.x * d.x};
        scale = {scale.z + 4 * std::abs(share) * w.z, scale.x + 4 * std::abs(share) * w.x};
      }
    };
    add({patches.spread.z, 0}, &Term::down);
    add({0, patches.spread.x}, &Term::across);
    const Shift before = earlier[node];
    const float step = stride / (scale.z * scale.x - own.zx * own.zx);
    next[node] = {u.z + momentum * (u.z - before.z) + step * (scale.x * force.z - own.zx * force.x),
                  u.x + momentum * (u.x - before.x) + step * (scale.z * force.x - own.zx * force.z)};
  }
};

}  // namespace biokern::strain
