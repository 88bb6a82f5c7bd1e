#include "core/cuda/buffer.hpp"
#include "core/cuda/launch.cuh"
#include "core/dispatch.hpp"
#include "support/backends.hpp"

namespace biokern {
namespace {

using TransferCuda = test::GpuTest;

__global__ void add_one(const int* in, int* out, Index count) {
  const Index i = cuda::thread_index();
  if (i < count) out[i] = in[i] + 1;
}

TEST_F(TransferCuda, CropsSurviveARoundTripFromEveryKindOfMemory) {
  cuda::Gpu& device = gpu_of(gpu());
  const auto host = test::random_image<int>({1501, 1203, 7}, 1e9);
  const auto on_device = to_device(host);
  for (const Box box : {Box::whole(host.shape()), Box{{3, 1400}, {0, 1203}, {1, 6}}, Box{{5, 9}, {7, 30}, {2, 5}}}) {
    auto expected = Image<int>::copy_of(host.view().crop(box));
    for (int& pixel : expected) ++pixel;
    for (const auto& source : {host.view(), on_device.view()}) {
      const cuda::Resident<int> input(device, source.crop(box));
      const cuda::Buffer<int> output(device, expected.size());
      cuda::launch(device, add_one, cuda::grid_for(output.size()), input.data(), output.data(), output.size());
      EXPECT_TRUE(std::ranges::equal(output.to_vector(), expected));
      EXPECT_TRUE(cuda::to_result(device, output.data(), box.shape(), Memory::host) == expected);
    }
  }
}

TEST_F(TransferCuda, AutomaticWorkMovesToTheCpuWhenGpuMemoryRunsOut) {
  const auto run = [](Context& context) {
    return dispatch(
        context, {.cpu_seconds = 1e6}, [] { return Index{0}; }, [] { return Index{1}; },
        [](auto& device) { return cuda::Buffer<char>(device, Index{1} << 42).size(); });
  };
  Context automatic;
  EXPECT_EQ(run(automatic), 1);
  EXPECT_THAT(automatic.take_warnings(), testing::ElementsAre(::testing::Field(&Warning::code, "gpu_out_of_memory")));
  EXPECT_THROW(run(gpu()), GpuOutOfMemory);
}

}  // namespace
}  // namespace biokern
