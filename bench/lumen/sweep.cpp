// The paper's sweep: the polar transform and the dynamic programming of one N x N picture, each alone.
#include <fmt/core.h>

#include "core/random.hpp"
#include "harness/bench.hpp"
#include "lumen/cpu/kernels.hpp"
#include "lumen/cpu/resample.hpp"
#include "lumen/reference/path.hpp"
#ifdef BIOKERN_WITH_CUDA
#include "lumen/cuda/kernels.hpp"
#endif

namespace biokern::bench {
namespace {

using lumen::Byte;
using lumen::Cost;

template <class T>
Image<T> noise(int size) {
  Random random(1);
  Image<T> image({size, size});
  for (T& value : image) value = static_cast<T>(random.below(256));
  return image;
}

void polar_transform(Context& context, int size) {
  const Image<Byte> frame = noise<Byte>(size);
  const double middle = (size - 1) / 2.0;
  const auto lines = lumen::lines_of(frame.shape(), {middle, middle}, {}, size, 0.5);
  const lumen::PolarMap polar{lines.data(), size, size, size, size};
  Comparison table(fmt::format("Polar transform, {0}x{0}", size));
  Image<Byte> expected(frame.shape());
  table.add("reference", measure([&] {
              for (int ray = 0; ray < size; ++ray) {
                for (int r = 0; r < size; ++r) expected(r, ray) = static_cast<Byte>(polar.sample(frame.data(), ray, r));
              }
            }));
  const lumen::cpu::Padded<Byte> result(context, size, size);
  const lumen::cpu::Route route(polar, 0);
  table.add("cpu, 1 thread", measure([&] { to_polar(route, std::array{frame.data()}, nullptr, &result.view); }));
  require(Image<Byte>::copy_of(result.view) == expected, "the polar transform on the CPU");
#ifdef BIOKERN_WITH_CUDA
  if (gpu_count() == 0) return;
  cuda::Gpu& gpu = gpu_of(context);
  const lumen::gpu::DeviceMap map(gpu, polar);
  const cuda::Resident<Byte> input(gpu, frame.view());
  const cuda::Buffer<Byte> output(gpu, frame.size());
  table.add("cuda, on the GPU", measure([&] {
              lumen::gpu::to_polar(gpu, map, input.data(), 1, output.data());
              gpu.synchronize();
            }));
  require(std::ranges::equal(output.to_vector(), expected), "the polar transform on the GPU");
#endif
}

void dynamic_programming(Context& context, int size) {
  const Image<Cost> costs = noise<Cost>(size);
  const auto rules = lumen::Rules::of(Method::paper, size, 0);
  const lumen::cpu::Padded<Cost> padded(context, size, size);
  for (int ray = 0; ray < size; ++ray) std::copy_n(costs.row(ray), size, padded.view.row(ray));
  const lumen::cpu::Padded<Cost> totals(context, size, lumen::path_rows(size) + 1, lumen::kCostCap);
  const auto solve = [&](auto forward, std::vector<int>& path) {
    return measure([&] {
      closed_path(
          rules, totals.view,
          [&](int first, int rows, int start) { forward(rules, padded.view, totals.view, first, rows, start); }, path);
    });
  };
  Comparison table(fmt::format("Dynamic programming, {0}x{0}", size));
  std::vector<int> expected(static_cast<std::size_t>(size));
  std::vector<int> path = expected;
  table.add("reference", solve(lumen::reference_forward, expected));
  table.add("cpu, 1 thread", solve(lumen::cpu::forward, path));
  require(path == expected, "the path on the CPU");
#ifdef BIOKERN_WITH_CUDA
  if (gpu_count() == 0) return;
  cuda::Gpu& gpu = gpu_of(context);
  const cuda::Resident<Cost> input(gpu, costs.view());
  const cuda::Buffer<Cost> roles(gpu, std::vector<Cost>(path.size(), lumen::kFree));
  const cuda::Buffer<Cost> origins(gpu, Index{lumen::path_rows(size) + 1} * size);
  const cuda::Buffer<int> output(gpu, size);
  table.add("cuda, on the GPU", measure([&] {
              lumen::gpu::closed_paths(gpu, rules, size, 1, input.data(), roles.data(), origins.data(), output.data());
              gpu.synchronize();
            }));
  require(output.to_vector() == expected, "the path on the GPU");
#endif
}

void sweep() {
  Context context({}, 1);
  for (int size = 128; size <= 4096; size *= 2) {
    polar_transform(context, size);
    dynamic_programming(context, size);
  }
}

const Benchmark registered("sweep", sweep);

}  // namespace
}  // namespace biokern::bench
