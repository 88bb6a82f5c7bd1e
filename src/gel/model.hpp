// A spot as a Gaussian on a tilted plane, and one step of fitting it among its neighbours; for the host and the GPU.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "biokern/core/geometry.hpp"
#include "core/portable.hpp"

namespace biokern::gel {

struct Model {
  float x = 0;
  float y = 0;
  float sigma_x = 1;
  float sigma_y = 1;
  /// Of the whole Gaussian, which `cap` may cut off.
  float height = 0;
  float cap = INFINITY;
  /// The background at the centre. Its slopes are fitted afresh in each step.
  float ground = 0;
  /// The last step changed next to nothing.
  bool settled = false;

  /// The Gaussian over its height; 0 beyond four sigmas.
  [[nodiscard]] BIOKERN_HOST_DEVICE float bell(float at_x, float at_y) const {
    const float u = (at_x - x) / sigma_x;
    const float v = (at_y - y) / sigma_y;
    return u * u + v * v < 16 ? std::exp(-0.5F * (u * u + v * v)) : 0;
  }
  /// The share of the height at which the top is flat; 1 if it is not.
  [[nodiscard]] BIOKERN_HOST_DEVICE float flat_share() const { return height > cap ? cap / height : 1; }
  [[nodiscard]] double volume() const {
    return 2 * M_PI * sigma_x * sigma_y * height * flat_share() * (1 - std::log(flat_share()));
  }
};

/// Whether place and shape are fitted too.
enum class Freedom : std::uint8_t { height, all };

inline constexpr int kMostNeighbours = 12;

/// The spots that may reach into one's window, nearest first.
struct Neighbours {
  int count = 0;
  std::array<int, kMostNeighbours> spots{};
};

[[nodiscard]] std::vector<Neighbours> find_neighbours(const std::vector<Model>& models);

/// The least-squares system for height, ground, two slopes, x, y and the logarithms of the sigmas.
template <int Count>
struct NormalEquations {
  /// The lower triangle by rows, and then the right-hand side.
  std::array<float, Count*(Count + 3) / 2> sums{};

  BIOKERN_HOST_DEVICE float& at(int row, int column) { return sums[row * (row + 1) / 2 + column]; }

  BIOKERN_HOST_DEVICE void add(const std::array<float, 8>& slopes, float residual) {
    BIOKERN_UNROLL
    for (int row = 0; row <= Count; ++row) {
      BIOKERN_UNROLL
      for (int column = 0; column < Count; ++column) {
        if (column <= row) at(row, column) += (row < Count ? slopes[row % 8] : residual) * slopes[column];
      }
    }
  }

  /// Pulls one unknown towards a step of `wanted`.
  BIOKERN_HOST_DEVICE void pull(int unknown, float weight, float wanted) {
    at(unknown, unknown) += weight;
    at(Count, unknown) += weight * wanted;
  }

  /// By Cholesky's method, slightly damped. The right-hand side is carried through as a last row.
  BIOKERN_HOST_DEVICE std::array<float, 8> solve() {
    BIOKERN_UNROLL
    for (int column = 0; column < Count; ++column) {
      at(column, column) *= 1.002F;
      BIOKERN_UNROLL
      for (int row = column; row <= Count; ++row) {
        for (int k = 0; k < column; ++k) at(row, column) -= at(row, k) * at(column, k);
        at(row, column) =
            row == column ? std::sqrt(std::max(at(row, column), 1e-6F)) : at(row, column) / at(column, column);
      }
    }
    std::array<float, 8> step{};
    BIOKERN_UNROLL
    for (int row = Count - 1; row >= 0; --row) {
      float rest = at(Count, row);
      for (int k = row + 1; k < Count; ++k) rest -= at(k, row) * step[k];
      step[row] = rest / at(row, row);
    }
    return step;
  }
};

/// One sweep over all spots. Each moves by a Gauss-Newton step while its neighbours stand still.
template <class Pixel, Freedom Free>
struct FitStep {
  static constexpr int kUnknowns = Free == Freedom::all ? 8 : 4;

  const Pixel* image;
  int width;
  int height;
  const Model* starts;
  const Neighbours* neighbours;
  const Model* before;
  Model* after;

  /// `team` shares out the window's pixels, and adds up its members' sums.
  template <class Team>
  BIOKERN_HOST_DEVICE void operator()(Index spot, const Team& team) const {
    Model model = before[spot];
    const Neighbours& near = neighbours[spot];
    // Spots that overlap would each take all of a shared residual, so each takes its share of a step.
    float crowding = 1;
    bool quiet = model.settled;
    for (int i = 0; i < near.count; ++i) {
      const Model& other = before[near.spots[i]];
      const float overlap =
          Model{model.x, model.y, std::hypot(model.sigma_x, other.sigma_x), std::hypot(model.sigma_y, other.sigma_y)}
              .bell(other.x, other.y);
      crowding += 1.5F * overlap;
      quiet = quiet && (other.settled || overlap == 0);
    }
    if (!quiet) {
      NormalEquations<kUnknowns> equations = gather(model, near, team);
      BIOKERN_UNROLL
      for (float& sum : equations.sums) sum = team.sum(sum);
      advance(model, starts[spot], equations, 1 / crowding);
    }
    if (team.member() == 0) after[spot] = model;
  }

 private:
  /// Every `step`-th pixel from `first`, `count` in all.
  struct Lattice {
    int first;
    int step;
    int count;
  };

  /// Out to three sigmas, on at most 29 pixels.
  BIOKERN_HOST_DEVICE static Lattice lattice(float centre, float sigma, int size) {
    const int reach = static_cast<int>(3 * sigma) + 2;
    const int first = std::clamp(static_cast<int>(std::round(centre)) - reach, 0, size - 1);
    const int last = std::clamp(static_cast<int>(std::round(centre)) + reach, 0, size - 1);
    const int step = divide_up(reach, 14);
    return {first, step, (last - first) / step + 1};
  }

  template <class Team>
  BIOKERN_HOST_DEVICE NormalEquations<kUnknowns> gather(const Model& model, const Neighbours& near,
                                                        const Team& team) const {
    NormalEquations<kUnknowns> equations;
    const Lattice columns = lattice(model.x, model.sigma_x, width);
    const Lattice rows = lattice(model.y, model.sigma_y, height);
    for (int i = team.member(); i < columns.count * rows.count; i += team.size()) {
      const int x = columns.first + i % columns.count * columns.step;
      const int y = rows.first + i / columns.count * rows.step;
      float residual = static_cast<float>(image[Index{y} * width + x]) - model.ground;
      for (int k = 0; k < near.count; ++k) {
        const Model& other = before[near.spots[k]];
        residual -= std::min(other.height * other.bell(x, y), other.cap);
      }
      const float u = (static_cast<float>(x) - model.x) / model.sigma_x;
      const float v = (static_cast<float>(y) - model.y) / model.sigma_y;
      const float bell = model.bell(x, y);
      const float flat = model.flat_share();
      residual -= model.height * std::min(bell, flat);
      // The shape's unknowns are scaled by the height. A flat top says nothing of them, and scales with a height alone.
      const float slope = Free == Freedom::height ? std::min(bell, flat) : bell <= flat ? bell : 0;
      equations.add({slope, 1, u, v, slope * u, slope * v, slope * u * u, slope * v * v}, residual);
    }
    return equations;
  }

  BIOKERN_HOST_DEVICE static void advance(Model& model, const Model& start, NormalEquations<kUnknowns>& equations,
                                          float share) {
    // In a crowd the ground is poorly told from the spots' tails, so it leans on its first estimate.
    equations.pull(1, 0.02F * equations.at(1, 1), start.ground - model.ground);
    const std::array<float, 8> step = equations.solve();
    model.ground += step[1];
    model.settled = std::abs(step[0]) <= 0.004F * std::abs(model.height);
    if constexpr (Free == Freedom::height) {
      const float flat = model.flat_share();
      model.height += share * step[0];
      model.cap = flat < 1 && model.height > 0 ? flat * model.height : INFINITY;
    } else {
      const auto relative = [&](int unknown) {
        const float change = std::clamp(step[unknown] / std::max(model.height, 1.F), -0.35F, 0.35F);
        model.settled = model.settled && std::abs(change) < 0.004F;
        return share * change;
      };
      const float reach = 0.5F * start.sigma_x + 0.5F;
      model.x = std::clamp(model.x + model.sigma_x * relative(4), start.x - reach, start.x + reach);
      model.y = std::clamp(model.y + model.sigma_y * relative(5), start.y - reach, start.y + reach);
      model.sigma_x = std::clamp(model.sigma_x * std::exp(relative(6)), std::max(0.6F, 0.3F * start.sigma_x),
                                 3 * start.sigma_x + 1);
      model.sigma_y = std::clamp(model.sigma_y * std::exp(relative(7)), std::max(0.6F, 0.3F * start.sigma_y),
                                 3 * start.sigma_y + 1);
      model.height = std::clamp(model.height + share * step[0], 0.5F * model.height, 2 * model.height);
    }
  }
};

/// Fits all `models` jointly to the dense `image` of the engine's shape, by block Jacobi sweeps.
template <Freedom Free, class Engine, class Pixel>
std::vector<Model> fit_with(const Engine& engine, const Pixel* image, const std::vector<Model>& models) {
  constexpr int kSweeps = 16;
  const auto starts = engine.upload(models);
  const auto neighbours = engine.upload(find_neighbours(models));
  auto before = engine.upload(models);
  auto after = engine.upload(models);
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    engine.each_team(std::ssize(models),
                     FitStep<Pixel, Free>{image, static_cast<int>(engine.shape.x), static_cast<int>(engine.shape.y),
                                          starts.data(), neighbours.data(), before.data(), after.data()});
    std::swap(before, after);
  }
  return engine.download(before);
}

}  // namespace biokern::gel
