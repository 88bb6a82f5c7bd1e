// Fitting each spot among its neighbours; for the host and the GPU, which round alike.
//
// A team of 32 takes one spot, and each member one column of its window. A Gaussian is a bell along x times one along
// y, so a member needs only sums down its column, which the team then weighs by powers of x.
#pragma once

#include "gel/model.hpp"
#include "gel/rules.hpp"

namespace biokern::gel {

inline constexpr int kTeamSize = 32;

/// A team on one thread: its loops are what the compiler vectorises.
struct HostTeam {
  /// A value for each member.
  using Lanes = std::array<float, kTeamSize>;

  template <class Body>
  static void each(const Body& body) {
    each_below(kTeamSize, body);
  }
  template <class Body>
  static void each_below(int count, const Body& body) {
    for (int member = 0; member < count; ++member) body(member);
  }
  /// Starts to fetch what will soon be read. A window's rows lie too far apart for the processor to guess them.
  static void expect(const void* first, const void* last) {
    for (const char* line = static_cast<const char*>(first); line < last; line += 64) __builtin_prefetch(line, 0, 2);
    __builtin_prefetch(last, 0, 2);
  }
  static bool leads() { return true; }
  static float of(const Lanes& lanes, int member) { return lanes[member]; }
  /// Half by half, as a warp adds.
  static float sum(const Lanes& lanes) {
    std::array<float, 8> part{};
    for (int i = 0; i < 8; ++i) part[i] = (lanes[i] + lanes[i + 16]) + (lanes[i + 8] + lanes[i + 24]);
    return ((part[0] + part[4]) + (part[2] + part[6])) + ((part[1] + part[5]) + (part[3] + part[7]));
  }
};

/// Whether place and shape are fitted too.
enum class Freedom : std::uint8_t { height, all };

/// One sweep over all spots. Each moves by a Gauss-Newton step while its neighbours stand still.
///
/// The unknowns are height, ground, two slopes, x, y and the logarithms of the sigmas.
template <class Pixel, Freedom Free>
struct FitStep {
  static constexpr int kUnknowns = Free == Freedom::all ? 8 : 4;

  const Pixel* image;
  int width;
  int height;
  const Model* starts;
  /// `Neighbours::lists`.
  const int* lists;
  const Model* before;
  Model* after;

  template <class Team>
  BIOKERN_HOST_DEVICE void operator()(Index spot, const Team& team) const {
    Model model = before[spot];
    const std::span<const int> near(lists + lists[spot], lists + lists[spot + 1]);
    // Spots that overlap would each take all of a shared residual, so each takes its share of a step.
    float crowding = 1;
    bool quiet = model.settled;
    for (const int other : near) {
      const float overlap = model.overlap(before[other]);
      crowding += 1.5F * overlap;
      quiet = quiet && (before[other].settled || overlap < 3e-4F);
    }
    if (!quiet) {
      Evidence evidence = gather(model, near, team);
      advance(model, starts[spot], evidence, 1 / crowding);
    }
    if (team.leads()) after[spot] = model;
  }

 private:
  /// Every `step`-th pixel from `first`, `count` in all: out to three sigmas, on at most 29 pixels.
  struct Lattice {
    BIOKERN_HOST_DEVICE Lattice(float centre, float sigma, int size) {
      const int reach = static_cast<int>(3 * sigma) + 2;
      const int middle = static_cast<int>(std::rint(centre));
      first = std::clamp(middle - reach, 0, size - 1);
      step = divide_up(reach, 14);
      count = (std::clamp(middle + reach, 0, size - 1) - first) / step + 1;
    }
    /// Pixel `i` from `centre`, in `sigma`s.
    [[nodiscard]] BIOKERN_HOST_DEVICE float offset(int i, float centre, float sigma) const {
      return (static_cast<float>(first + i * step) - centre) * (1 / sigma);
    }

    int first;
    int step;
    int count;
  };

  /// The model's derivative by an unknown is s^slope u^across v^down, where s is the bell and u and v are in sigmas.
  struct Powers {
    int slope;
    int across;
    int down;
  };

  struct Evidence {
    NormalEquations<kUnknowns> equations;
    /// The squared residuals, weighted by the bell.
    float misfit = 0;
  };

  template <class Team>
  BIOKERN_HOST_DEVICE Evidence gather(const Model& model, std::span<const int> near, const Team& team) const {
    using Lanes = typename Team::Lanes;
    constexpr int kHighest = Free == Freedom::all ? 2 : 0;
    const Lattice columns(model.x, model.sigma_x, width);
    const Lattice rows(model.y, model.sigma_y, height);
    const auto line_of = [&](int row) { return image + Index{rows.first + row * rows.step} * width + columns.first; };
    for (int row = 0; row < rows.count; ++row)
      team.expect(line_of(row), line_of(row) + (columns.count - 1) * columns.step);
    // The bells of the spot itself, and then of its neighbours.
    std::array<Lanes, kMostNeighbours + 1> across;
    std::array<Lanes, kMostNeighbours + 1> down;
    std::array<float, kMostNeighbours + 1> caps;
    const int count = static_cast<int>(near.size()) + 1;
    for (int k = 0; k < count; ++k) {
      const Model each = k == 0 ? model : before[near[k - 1]];
      const float scale = k == 0 ? 1 : each.height;
      caps[k] = each.cap;
      team.each([&](int i) {
        across[k][i] = bell_at(columns.offset(i, each.x, each.sigma_x));
        down[k][i] = scale * bell_at(rows.offset(i, each.y, each.sigma_y));
      });
    }

    // Down each column: the sums of v^k, s v^k and s² v^k; and the residual's with v^k and s v^k.
    std::array<float, 3> plain{};
    std::array<Lanes, kHighest + 2> once{};
    std::array<Lanes, 2 * kHighest + 1> twice{};
    std::array<Lanes, 2> residuals{};
    std::array<Lanes, kHighest + 1> shaped{};
    Lanes squares{};
    const float flat = model.flat_share();
    Lanes residual{};
    for (int row = 0; row < rows.count; ++row) {
      const Pixel* line = line_of(row);
      team.each_below(columns.count, [&](int i) { residual[i] = static_cast<float>(line[i * columns.step]); });
      Lanes rest = residual;
      for (int k = 1; k < count; ++k) {
        const float tail = team.of(down[k], row);
        const float cap = caps[k];
        if (tail != 0) team.each([&](int i) { rest[i] -= std::min(tail * across[k][i], cap); });
      }
      const float v = rows.offset(row, model.y, model.sigma_y);
      const std::array<float, 5> powers{1, v, v * v, v * v * v, v * v * v * v};
      const float own = team.of(down[0], row);
      plain = {plain[0] + 1, plain[1] + v, plain[2] + v * v};
      team.each([&](int i) {
        const float bell = own * across[0][i];
        const float seen = std::min(bell, flat);
        const float left = rest[i] - model.ground - model.height * seen;
        // The shape's unknowns are scaled by the height. A flat top says nothing of them, and scales with a height
        // alone.
        const float slope = Free == Freedom::height ? seen : kept_if(bell <= flat, bell);
        const auto add = [&](auto& sums, float value) {
          BIOKERN_UNROLL
          for (std::size_t k = 0; k < sums.size(); ++k) sums[k][i] += value * powers[k];
        };
        add(once, slope);
        add(twice, slope * slope);
        add(residuals, left);
        add(shaped, slope * left);
        if constexpr (Free == Freedom::all) squares[i] += slope * left * left;
      });
    }

    // The powers of u, which are 0 beyond the window.
    std::array<Lanes, 5> weights{};
    team.each([&](int i) {
      weights[0][i] = i < columns.count ? 1 : 0;
      BIOKERN_UNROLL
      for (int k = 1; k < 5; ++k) weights[k][i] = weights[k - 1][i] * columns.offset(i, model.x, model.sigma_x);
    });
    const auto total = [&](const Lanes& sums, int power) {
      Lanes terms{};
      team.each([&](int i) { terms[i] = sums[i] * weights[power][i]; });
      return team.sum(terms);
    };
    constexpr std::array<Powers, 8> kPowers{
        {{1, 0, 0}, {0, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 1, 0}, {1, 0, 1}, {1, 2, 0}, {1, 0, 2}}};
    NormalEquations<kUnknowns> equations;
    BIOKERN_UNROLL
    for (int a = 0; a < kUnknowns; ++a) {
      const Powers own = kPowers[a];
      equations.at(kUnknowns, a) = total(own.slope == 0 ? residuals[own.down] : shaped[own.down], own.across);
      BIOKERN_UNROLL
      for (int b = 0; b < kUnknowns; ++b) {
        if (b > a) continue;
        const Powers both{own.slope + kPowers[b].slope, own.across + kPowers[b].across, own.down + kPowers[b].down};
        equations.at(a, b) = both.slope == 0 ? plain[both.down] * team.sum(weights[both.across])
                                             : total(both.slope == 1 ? once[both.down] : twice[both.down], both.across);
      }
    }
    return {equations, total(squares, 0)};
  }

  BIOKERN_HOST_DEVICE static void advance(Model& model, const Model& start, Evidence& evidence, float share) {
    NormalEquations<kUnknowns>& equations = evidence.equations;
    constexpr float kSettled = 0.01F;
    // In a crowd the ground is poorly told from the spots' tails, so it leans on its first estimate.
    equations.pull(1, 0.02F * equations.at(1, 1), start.ground - model.ground);
    if constexpr (Free == Freedom::all) {
      // Where the model fits badly, a free centre drifts from its peak to whatever the others leave unexplained.
      const float firmness =
          std::min(10 * evidence.misfit / std::max(model.height * model.height, 1.F), equations.at(0, 0));
      equations.pull(4, firmness, model.height * (start.x - model.x) / model.sigma_x);
      equations.pull(5, firmness, model.height * (start.y - model.y) / model.sigma_y);
    }
    const std::array<float, 8> step = equations.solve();
    model.ground += step[1];
    model.settled = std::abs(step[0]) <= kSettled * std::abs(model.height);
    if constexpr (Free == Freedom::height) {
      const float flat = model.flat_share();
      model.height += share * step[0];
      model.cap = flat < 1 && model.height > 0 ? flat * model.height : INFINITY;
    } else {
      const auto relative = [&](int unknown) {
        const float change = std::clamp(step[unknown] / std::max(model.height, 1.F), -0.35F, 0.35F);
        model.settled = model.settled && std::abs(change) < kSettled;
        return share * change;
      };
      const float reach = 0.35F * start.sigma_x + 0.5F;
      model.x = std::clamp(model.x + model.sigma_x * relative(4), start.x - reach, start.x + reach);
      model.y = std::clamp(model.y + model.sigma_y * relative(5), start.y - reach, start.y + reach);
      model.sigma_x = std::clamp(model.sigma_x * exponential(relative(6)), std::max(0.6F, 0.3F * start.sigma_x),
                                 3 * start.sigma_x + 1);
      model.sigma_y = std::clamp(model.sigma_y * exponential(relative(7)), std::max(0.6F, 0.3F * start.sigma_y),
                                 3 * start.sigma_y + 1);
      model.height = std::clamp(model.height + share * step[0], 0.5F * model.height, 2 * model.height);
    }
  }
};

using ShapeStep = FitStep<Level, Freedom::all>;
using HeightStep = FitStep<float, Freedom::height>;

/// Fits all spots jointly to the dense `image` of the engine's shape, by block Jacobi sweeps from the array `starts`.
template <Freedom Free, class Engine, class Pixel, class Models>
std::vector<Model> fit_with(const Engine& engine, const Pixel* image, const Models& starts,
                            const Neighbours& neighbours) {
  constexpr int kSweeps = 16;
  const auto count = static_cast<Index>(starts.size());
  const auto lists = engine.upload(neighbours.lists);
  auto before = engine.template array<Model>(count);
  auto after = engine.template array<Model>(count);
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    engine.sweep(count, FitStep<Pixel, Free>{image, static_cast<int>(engine.shape.x), static_cast<int>(engine.shape.y),
                                             starts.data(), lists.data(), sweep == 0 ? starts.data() : before.data(),
                                             after.data()});
    std::swap(before, after);
  }
  return engine.download(before);
}

}  // namespace biokern::gel
