#include "core/cuda/launch.cuh"
#include "ops/cuda/planes.hpp"

namespace biokern::ops::gpu {
namespace {

constexpr int kTile = 32;
constexpr int kReach = 4;
constexpr int kHaloed = kTile + 2 * kReach;
constexpr int kThreads = 256;

__device__ int middle(int a, int b, int c) { return max(min(a, b), min(max(a, b), c)); }

__device__ Level median_at(const Level* __restrict__ image, int width, int height, int x, int y) {
  const Level* above = image + Index{max(y - 1, 0)} * width;
  const Level* row = image + Index{y} * width;
  const Level* below = image + Index{min(y + 1, height - 1)} * width;
  int greatest_low = 0;
  int least_high = kTopLevel;
  int middles[3];
  for (int i = 0; i < 3; ++i) {
    const int column = min(max(x + i - 1, 0), width - 1);
    const int a = above[column];
    const int b = row[column];
    const int c = below[column];
    greatest_low = max(greatest_low, min(min(a, b), c));
    least_high = min(least_high, max(max(a, b), c));
    middles[i] = middle(a, b, c);
  }
  return static_cast<Level>(middle(greatest_low, middle(middles[0], middles[1], middles[2]), least_high));
}

__device__ Level weighted_sum(const Level* centre, int step, const Taps& taps) {
  int sum = 0;
#pragma unroll
  for (int i = -kReach; i <= kReach; ++i) sum += weighted(centre[i * step], taps[i < 0 ? -i : i]);
  return static_cast<Level>(sum);
}

__global__ void median_and_blur_tile(const Level* image, int width, int height, Taps taps, Level* result) {
  __shared__ Level medians[kHaloed * kHaloed];
  __shared__ Level columns[kTile * kHaloed];
  const int left = blockIdx.x * kTile;
  const int top = blockIdx.y * kTile;
  for (int i = threadIdx.x; i < kHaloed * kHaloed; i += kThreads) {
    medians[i] = median_at(image, width, height, reflect(left + i % kHaloed - kReach, width),
                           reflect(top + i / kHaloed - kReach, height));
  }
  __syncthreads();
  for (int i = threadIdx.x; i < kTile * kHaloed; i += kThreads) {
    columns[i] = weighted_sum(&medians[i + kReach * kHaloed], kHaloed, taps);
  }
  __syncthreads();
  for (int i = threadIdx.x; i < kTile * kTile; i += kThreads) {
    const int x = i % kTile;
    const int y = i / kTile;
    if (left + x < width && top + y < height) {
      result[Index{top + y} * width + left + x] = weighted_sum(&columns[y * kHaloed + x + kReach], 1, taps);
    }
  }
}

__global__ void sobel_pixel(const Level* __restrict__ image, int width, int height, Level* result) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  result[Index{y} * width + x] = sobel_level(
      [&](int dx, int dy) -> int { return image[Index{reflect(y + dy, height)} * width + reflect(x + dx, width)]; });
}

__global__ void median_pixel(const Level* image, int width, int height, Level* result) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) result[Index{y} * width + x] = median_at(image, width, height, x, y);
}

/// Short kernels travel with the launch, which spares a transfer.
struct ShortTaps {
  static constexpr int kMost = 32;
  float values[kMost];
};

/// One pass of a wide blur, along the direction (Dx, Dy). The taps are in `many`, or in `few` if that is null.
template <int Dx, int Dy, class T>
__global__ void blur_pixel(const T* __restrict__ image, int width, int height, const __grid_constant__ ShortTaps few,
                           const float* __restrict__ many, int count, float* result) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  const Index pixel = Index{y} * width + x;
  const int place = Dx * x + Dy * y;
  const int size = Dx * width + Dy * height;
  const int stride = Dx + Dy * width;
  const T* centre = image + pixel;
  if (!many && place >= count && place + count <= size) {
    result[pixel] = symmetric_sum(few.values, count, [&](int i) -> float { return centre[i * stride]; });
  } else {
    result[pixel] = symmetric_sum(many ? many : few.values, count, [&](int i) -> float {
      return centre[Index{reflect(place + i, size) - place} * stride];
    });
  }
}

template <class T>
Buffer<float> blur_planes(Gpu& gpu, const T* image, Shape shape, std::span<const float> taps) {
  ShortTaps few{};
  Buffer<float> many;
  if (taps.size() <= ShortTaps::kMost) {
    std::ranges::copy(taps, few.values);
  } else {
    many = Buffer<float>(gpu, taps);
  }
  const Buffer<float> columns(gpu, shape.size());
  Buffer<float> result(gpu, shape.size());
  cuda::launch(gpu, blur_pixel<0, 1, T>, cuda::grid_for(shape), image, shape.x, shape.y, few, many.data(), taps.size(),
               columns.data());
  cuda::launch(gpu, blur_pixel<1, 0, float>, cuda::grid_for(shape), columns.data(), shape.x, shape.y, few, many.data(),
               taps.size(), result.data());
  return result;
}

/// Down each column of a bin, then across those sums, as on the host.
template <class T>
__global__ void bin_pixel(const T* __restrict__ image, Index stride, int width, int height, int factor, float* result) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  const float share = 1 / static_cast<float>(factor * factor);
  float sum = 0;
  for (int column = x * factor; column < (x + 1) * factor; ++column) {
    float down = 0;
    for (int row = y * factor; row < (y + 1) * factor; ++row) down += share * image[row * stride + column];
    sum += down;
  }
  result[Index{y} * width + x] = sum;
}

}  // namespace

Buffer<Level> median3x3(Gpu& gpu, const Level* image, Shape shape) {
  Buffer<Level> result(gpu, shape.size());
  cuda::launch(gpu, median_pixel, cuda::grid_for(shape), image, shape.x, shape.y, result.data());
  return result;
}

Buffer<float> blur(Gpu& gpu, const Level* image, Shape shape, std::span<const float> taps) {
  return blur_planes(gpu, image, shape, taps);
}

Buffer<float> blur(Gpu& gpu, const float* image, Shape shape, std::span<const float> taps) {
  return blur_planes(gpu, image, shape, taps);
}

template <class T>
Buffer<float> binned(Gpu& gpu, ImageView<const T> image, Index factor) {
  const Shape shape{image.shape.x / factor, image.shape.y / factor};
  Buffer<float> result(gpu, shape.size());
  cuda::launch(gpu, bin_pixel<T>, cuda::grid_for(shape), image.data, image.row_stride, shape.x, shape.y, factor,
               result.data());
  return result;
}
template Buffer<float> binned(Gpu&, ImageView<const float>, Index);
template Buffer<float> binned(Gpu&, ImageView<const Level>, Index);

Buffer<Level> median_and_blur(Gpu& gpu, const Level* image, Shape shape, const Taps& taps) {
  Buffer<Level> result(gpu, shape.size());
  cuda::launch(gpu, median_and_blur_tile, {cuda::grid_for(shape, {kTile, kTile}).blocks, kThreads}, image, shape.x,
               shape.y, taps, result.data());
  return result;
}

Buffer<Level> sobel(Gpu& gpu, const Level* image, Shape shape) {
  Buffer<Level> result(gpu, shape.size());
  cuda::launch(gpu, sobel_pixel, cuda::grid_for(shape), image, shape.x, shape.y, result.data());
  return result;
}

}  // namespace biokern::ops::gpu
