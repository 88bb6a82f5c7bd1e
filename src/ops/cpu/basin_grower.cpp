// The lightest edge out of any set of unlabelled pixels belongs to the spanning forest. So a set that keeps taking in
// that edge stays within one tree, and the first labelled pixel that it meets names the tree.
#include "ops/planes.hpp"

namespace biokern::ops::cpu {
namespace {

constexpr std::int32_t kInvaded = -2;

}  // namespace

std::int32_t BasinGrower::resolve(const Plane& relief, Image<std::int32_t>& labels, std::uint32_t start) {
  edges_.clear();
  invaded_.clear();
  // The lightest edge so far that leads to a label. Heavier ones will never be taken, so they stay out of the heap.
  std::uint64_t exit = ~std::uint64_t{0};
  std::int32_t label = kUnlabelled;
  for (std::uint32_t pixel = start;;) {
    if (labels[pixel] == kUnlabelled) {
      labels[pixel] = kInvaded;
      invaded_.push_back(pixel);
      for_neighbours(pixel, relief.shape().x, relief.size(),
                     [&](std::uint32_t other, std::uint32_t first, std::uint32_t direction) {
                       const std::uint64_t key = edge_key(relief[pixel], relief[other], first, direction);
                       if (labels[other] == kInvaded || key > exit) return;
                       if (labels[other] == kUnlabelled) {
                         edges_.push_back(key);
                         std::ranges::push_heap(edges_, std::greater());
                       } else {
                         exit = key;
                         label = labels[other];
                       }
                     });
    }
    if (edges_.empty() || edges_.front() > exit) break;
    const auto [a, b] = ends_of(edges_.front(), static_cast<std::uint32_t>(relief.shape().x));
    std::ranges::pop_heap(edges_, std::greater());
    edges_.pop_back();
    pixel = labels[a] == kInvaded ? b : a;
  }
  for (const std::uint32_t pixel : invaded_) labels[pixel] = label;
  return label;
}

void BasinGrower::grow(const Plane& relief, Image<std::int32_t>& labels, std::vector<std::uint32_t>& seeds) {
  for (std::size_t next = 0; next < seeds.size(); ++next) {
    const std::int32_t own = labels[seeds[next]];
    for_neighbours(seeds[next], relief.shape().x, relief.size(),
                   [&](std::uint32_t other, std::uint32_t, std::uint32_t) {
                     if (labels[other] == kUnlabelled && resolve(relief, labels, other) == own) {
                       seeds.insert(seeds.end(), invaded_.begin(), invaded_.end());
                     }
                   });
  }
}

void watershed(const Plane& relief, Image<std::int32_t>& labels) {
  const auto width = static_cast<std::uint32_t>(relief.shape().x);
  const auto size = static_cast<std::uint32_t>(relief.size());
  const std::array<std::uint32_t, 4> steps{0 - width, 0 - 1U, 1, width};
  BasinGrower grower;
  std::vector<std::uint32_t> path;
  for (auto* next = labels.begin(); (next = std::find(next, labels.end(), kUnlabelled)) != labels.end(); ++next) {
    // A pixel is such a set too, and most reach a label by their own lightest edges, without a heap.
    auto pixel = static_cast<std::uint32_t>(next - labels.begin());
    std::uint32_t x = pixel % width;
    for (path.clear(); labels[pixel] == kUnlabelled;) {
      // `edge_key` orders a pixel's edges by the other end, and then up, left, right, down.
      const auto rank = [&](bool exists, std::uint32_t way) {
        return exists ? std::uint32_t{relief[pixel + steps[way]]} << 2 | way : ~std::uint32_t{0};
      };
      const std::uint32_t way = std::min(std::min(rank(pixel >= width, 0), rank(x > 0, 1)),
                                         std::min(rank(x + 1 < width, 2), rank(pixel + width < size, 3))) %
                                4;
      if (!path.empty() && pixel + steps[way] == path.back()) {
        grower.resolve(relief, labels, pixel);
      } else {
        path.push_back(pixel);
        pixel += steps[way];
        x += static_cast<std::uint32_t>(way == 2) - static_cast<std::uint32_t>(way == 1);
      }
    }
    for (const std::uint32_t passed : path) labels[passed] = labels[pixel];
  }
}

}  // namespace biokern::ops::cpu
