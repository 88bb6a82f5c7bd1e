#include "gel/model.hpp"

#include <tuple>

namespace biokern::gel {

std::vector<Neighbours> find_neighbours(const std::vector<Model>& models) {
  // A window spans three sigmas and a tail matters out to three more, and both may yet grow.
  const auto reach = [](const Model& model) { return 4 * std::max(model.sigma_x, model.sigma_y); };
  struct Disc {
    float x;
    float y;
    float reach;
    int spot;
  };
  std::vector<Disc> discs;
  discs.reserve(models.size());
  for (const Model& model : models) discs.push_back({model.x, model.y, reach(model), static_cast<int>(discs.size())});
  std::ranges::stable_sort(discs, {}, [](const Disc& disc) { return disc.y - disc.reach; });
  std::vector<std::tuple<float, int, int>> pairs;
  for (auto a = discs.begin(); a != discs.end(); ++a) {
    for (auto b = a + 1; b != discs.end() && b->y - b->reach < a->y + a->reach; ++b) {
      const float squared = (a->x - b->x) * (a->x - b->x) + (a->y - b->y) * (a->y - b->y);
      const float limit = (a->reach + b->reach) * (a->reach + b->reach);
      if (squared < limit) pairs.emplace_back(squared / limit, std::min(a->spot, b->spot), std::max(a->spot, b->spot));
    }
  }
  std::ranges::sort(pairs);
  std::vector<Neighbours> neighbours(models.size());
  for (const auto& [nearness, first, second] : pairs) {
    for (const auto& [spot, other] : {std::pair{first, second}, {second, first}}) {
      if (neighbours[spot].count < kMostNeighbours) neighbours[spot].spots[neighbours[spot].count++] = other;
    }
  }
  return neighbours;
}

}  // namespace biokern::gel
