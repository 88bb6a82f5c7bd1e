#include "support/backends.hpp"

#include <hwy/targets.h>

#include <cstdlib>

#ifdef BIOKERN_WITH_CUDA
#include "core/cuda/gpu.hpp"
#include "core/dispatch.hpp"
#endif

namespace biokern::test {

void on_every_cpu_variant(const std::function<void(Context&)>& check) {
  // Everything from the baseline up: lower bits are newer instruction sets. Each keeps the older ones enabled, since
  // not every source is compiled for the newest.
  const std::int64_t supported = hwy::SupportedTargets() & (2 * HWY_STATIC_TARGET - 1);
  for (std::int64_t targets = supported; targets != 0; targets &= targets - 1) {
    hwy::SetSupportedTargetsForTest(targets);
    for (const int threads : {1, 3}) {
      SCOPED_TRACE(std::string(hwy::TargetName(targets & -targets)) + ", threads: " + std::to_string(threads));
      Context context({Backend::cpu}, threads);
      check(context);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

void GpuTest::SetUp() {
  if (gpu_count() == 0) GTEST_SKIP() << "no GPU";
}

Context& GpuTest::gpu() {
  static Context context({Backend::cuda});
  return context;
}

void GpuTest::copy_bytes([[maybe_unused]] void* target, [[maybe_unused]] const void* source,
                         [[maybe_unused]] std::size_t bytes) {
#ifdef BIOKERN_WITH_CUDA
  gpu_of(gpu()).download(target, source, bytes, Memory::device);
#endif
}

std::filesystem::path real_data(const std::string& relative) {
  const char* folder = std::getenv("BIOKERN_DATA");
  return folder ? std::filesystem::path(folder) / relative : std::filesystem::path();
}

}  // namespace biokern::test
