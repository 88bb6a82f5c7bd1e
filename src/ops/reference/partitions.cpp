#include <numeric>

#include "ops/planes.hpp"

namespace biokern::ops::reference {

Image<Claim> nearest_sites(Shape shape, std::span<const std::uint32_t> sites) {
  // All sites grow at once, a ring of 4-neighbours at a time, the earlier sites first.
  Image<Claim> claims(shape, kUnclaimed);
  std::vector<Index> queue(sites.begin(), sites.end());
  for (std::size_t i = 0; i < sites.size(); ++i) claims[sites[i]] = static_cast<Claim>(i);
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const Index x = queue[next] % shape.x;
    const Index y = queue[next] / shape.x;
    for (const auto& [u, v] : {std::pair{x - 1, y}, {x + 1, y}, {x, y - 1}, {x, y + 1}}) {
      if (u < 0 || v < 0 || u >= shape.x || v >= shape.y || claims(u, v) <= claims(x, y) + kClaimStep) continue;
      claims(u, v) = claims(x, y) + kClaimStep;
      queue.push_back(v * shape.x + u);
    }
  }
  return claims;
}

void watershed(const Plane& relief, Image<std::int32_t>& labels) {
  const auto width = static_cast<std::uint32_t>(relief.shape().x);
  std::vector<std::uint64_t> edges;
  for (std::uint32_t i = 0; i < relief.size(); ++i) {
    if ((i + 1) % width != 0) edges.push_back(edge_key(relief[i], relief[i + 1], i, 0));
    if (i + width < relief.size()) edges.push_back(edge_key(relief[i], relief[i + width], i, 1));
  }
  std::ranges::sort(edges);

  // Kruskal's algorithm, never joining two trees that each hold a seed. A seeded tree has its seed as root.
  std::vector<std::uint32_t> parents(relief.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root = [&](std::uint32_t i) {
    while (parents[i] != i) i = parents[i] = parents[parents[i]];
    return i;
  };
  for (const std::uint64_t edge : edges) {
    const std::uint32_t a = root(ends_of(edge, width)[0]);
    const std::uint32_t b = root(ends_of(edge, width)[1]);
    if (labels[b] == kUnlabelled) {
      parents[b] = a;
    } else if (labels[a] == kUnlabelled) {
      parents[a] = b;
    }
  }
  for (std::uint32_t i = 0; i < relief.size(); ++i) labels[i] = labels[root(i)];
}

}  // namespace biokern::ops::reference
