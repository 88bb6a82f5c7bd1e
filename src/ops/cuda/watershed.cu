// The seeded minimum spanning forest by Borůvka's rounds: each tree without a seed takes its lightest outgoing edge.
#include "core/cuda/launch.cuh"
#include "ops/cuda/planes.hpp"

namespace biokern::ops::gpu {
namespace {

using Key = unsigned long long;
constexpr Key kNoEdge = ~Key{0};

struct Forest {
  const Level* relief;
  /// Set in every pixel of a tree that has a seed.
  std::int32_t* labels;
  /// Each pixel's root, at the start of a round.
  std::uint32_t* roots;
  /// For a root: the root that it joins in this round, or itself.
  std::uint32_t* parents;
  /// For a root: its tree's lightest outgoing edge.
  Key* lightest;
  std::uint32_t width;
  std::uint32_t size;
};

__global__ void plant(Forest forest) {
  const Index i = cuda::thread_index();
  if (i >= forest.size) return;
  forest.roots[i] = forest.parents[i] = i;
  forest.lightest[i] = kNoEdge;
}

__global__ void offer_edges(Forest forest) {
  const auto i = static_cast<std::uint32_t>(cuda::thread_index());
  if (i >= forest.size || forest.labels[i] != kUnlabelled) return;
  const std::uint32_t root = forest.roots[i];
  Key best = kNoEdge;
  for_neighbours(i, forest.width, forest.size, [&](std::uint32_t other, std::uint32_t first, std::uint32_t direction) {
    if (forest.roots[other] != root)
      best = min(best, Key{edge_key(forest.relief[i], forest.relief[other], first, direction)});
  });
  if (best != kNoEdge) atomicMin(&forest.lightest[root], best);
}

__global__ void join_trees(Forest forest) {
  const Index root = cuda::thread_index();
  if (root >= forest.size || forest.roots[root] != root || forest.lightest[root] == kNoEdge) return;
  const auto [a, b] = ends_of(forest.lightest[root], forest.width);
  const std::uint32_t other = forest.roots[a] == root ? forest.roots[b] : forest.roots[a];
  // Keys are unique, so the only cycle is two trees that chose one edge; the smaller root stays.
  if (forest.lightest[other] != forest.lightest[root] || other < root) forest.parents[root] = other;
}

/// Only the labels of unlabelled trees' pixels change here, and a final root with a label had it before.
__global__ void flatten(Forest forest, int* unfinished) {
  const Index i = cuda::thread_index();
  if (i >= forest.size || forest.labels[i] != kUnlabelled) return;
  std::uint32_t root = forest.roots[i];
  while (forest.parents[root] != root) root = forest.parents[root];
  // Shortens the way for others; any ancestor is a valid parent.
  if (forest.roots[i] == i) forest.parents[i] = root;
  forest.roots[i] = root;
  forest.lightest[i] = kNoEdge;
  if (root == i) {
    *unfinished = 1;
  } else {
    forest.labels[i] = forest.labels[root];
  }
}

}  // namespace

void watershed(Gpu& gpu, const Level* relief, Shape shape, std::int32_t* labels) {
  const Buffer<std::uint32_t> roots(gpu, shape.size());
  const Buffer<std::uint32_t> parents(gpu, shape.size());
  const Buffer<Key> lightest(gpu, shape.size());
  const Buffer<int> unfinished(gpu, 1);
  const Forest forest{relief,
                      labels,
                      roots.data(),
                      parents.data(),
                      lightest.data(),
                      static_cast<std::uint32_t>(shape.x),
                      static_cast<std::uint32_t>(shape.size())};
  const cuda::Grid grid = cuda::grid_for(shape.size());
  cuda::launch(gpu, plant, grid, forest);
  // Few images need less than four rounds, so those go without a look at the flag.
  for (int round = 0; round < 4 || unfinished.to_vector()[0] != 0; ++round) {
    unfinished.fill_bytes(0);
    cuda::launch(gpu, offer_edges, grid, forest);
    cuda::launch(gpu, join_trees, grid, forest);
    cuda::launch(gpu, flatten, grid, forest, unfinished.data());
  }
}

}  // namespace biokern::ops::gpu
