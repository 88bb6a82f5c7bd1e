#include "gel/model.hpp"

#include <numeric>

namespace biokern::gel {

std::vector<Neighbours> find_neighbours(const std::vector<Model>& models) {
  // A window spans three sigmas and a tail matters out to three more, and both may yet grow.
  const auto reach = [](const Model& model) { return 4 * std::max(model.sigma_x, model.sigma_y); };
  std::vector<int> by_row(models.size());
  std::iota(by_row.begin(), by_row.end(), 0);
  std::ranges::stable_sort(by_row, {}, [&](int spot) { return models[spot].y - reach(models[spot]); });
  std::vector<std::vector<std::pair<float, int>>> found(models.size());
  for (std::size_t i = 0; i < by_row.size(); ++i) {
    const Model& a = models[by_row[i]];
    for (std::size_t j = i + 1; j < by_row.size() && models[by_row[j]].y - reach(models[by_row[j]]) < a.y + reach(a);
         ++j) {
      const Model& b = models[by_row[j]];
      const float squared =
          ((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y)) / ((reach(a) + reach(b)) * (reach(a) + reach(b)));
      if (squared >= 1) continue;
      found[by_row[i]].emplace_back(squared, by_row[j]);
      found[by_row[j]].emplace_back(squared, by_row[i]);
    }
  }
  std::vector<Neighbours> neighbours(models.size());
  for (std::size_t spot = 0; spot < models.size(); ++spot) {
    std::ranges::sort(found[spot]);
    neighbours[spot].count = std::min<int>(kMostNeighbours, found[spot].size());
    for (int i = 0; i < neighbours[spot].count; ++i) neighbours[spot].spots[i] = found[spot][i].second;
  }
  return neighbours;
}

}  // namespace biokern::gel
