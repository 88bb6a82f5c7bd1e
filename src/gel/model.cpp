#include "gel/model.hpp"

#include <tuple>

namespace biokern::gel {

Neighbours::Neighbours(const std::vector<Model>& models) {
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
  // Each pair twice: a spot, how near the other is, and the other.
  std::vector<std::tuple<int, float, int>> pairs;
  for (auto a = discs.begin(); a != discs.end(); ++a) {
    for (auto b = a + 1; b != discs.end() && b->y - b->reach < a->y + a->reach; ++b) {
      const float squared = (a->x - b->x) * (a->x - b->x) + (a->y - b->y) * (a->y - b->y);
      const float limit = (a->reach + b->reach) * (a->reach + b->reach);
      if (squared < limit)
        pairs.insert(pairs.end(), {{a->spot, squared / limit, b->spot}, {b->spot, squared / limit, a->spot}});
    }
  }
  std::ranges::sort(pairs);
  lists.resize(models.size() + 1);
  auto pair = pairs.begin();
  for (int spot = 0; spot <= std::ssize(models); ++spot) {
    lists[spot] = static_cast<int>(lists.size());
    for (int count = 0; pair != pairs.end() && std::get<0>(*pair) == spot; ++pair) {
      if (count++ < kMostNeighbours) lists.push_back(std::get<2>(*pair));
    }
  }
}

}  // namespace biokern::gel
