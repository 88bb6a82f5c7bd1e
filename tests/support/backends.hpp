// Running one check on every back end, instruction set and thread count.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <string>

#include "biokern/core.hpp"
#include "core/random.hpp"

namespace biokern::test {

/// Runs `check` on the cpu back end with each instruction set of this processor, on one thread and on three.
void on_every_cpu_variant(const std::function<void(Context&)>& check);

/// A fixture whose `gpu` is a CUDA context. Its tests report a skip without a GPU; name its suites `...Cuda`.
class GpuTest : public ::testing::Test {
 protected:
  void SetUp() override;

  /// Shared by all tests, so that each meets memory that earlier ones left dirty.
  static Context& gpu();

  /// A copy of `image` in GPU memory, and the reverse.
  template <class T>
  static Image<T> to_device(const Image<T>& image) {
    return moved_to(Memory::device, image);
  }
  template <class T>
  static Image<T> to_host(const Image<T>& image) {
    return moved_to(Memory::host, image);
  }

 private:
  static void copy_bytes(void* target, const void* source, std::size_t bytes);

  template <class T>
  static Image<T> moved_to(Memory memory, const Image<T>& image) {
    Image<T> copy(gpu(), image.shape(), memory);
    copy.spacing_mm = image.spacing_mm;
    copy_bytes(copy.data(), image.data(), static_cast<std::size_t>(image.size()) * sizeof(T));
    return copy;
  }
};

/// `relative` below the folder that BIOKERN_DATA names; empty without it, and the test should then skip.
[[nodiscard]] std::filesystem::path real_data(const std::string& relative);

/// Matches a callable that throws InvalidInput with `words` in its message.
[[nodiscard]] inline auto refuses(const std::string& words) {
  return ::testing::ThrowsMessage<InvalidInput>(::testing::HasSubstr(words));
}

/// Uniform noise in [0, limit).
template <class T>
[[nodiscard]] Image<T> random_image(Shape shape, double limit, std::uint64_t seed = 1) {
  Random random(seed);
  Image<T> image(shape);
  for (T& pixel : image) pixel = static_cast<T>(random.uniform(0, limit));
  return image;
}

/// Succeeds if two host images are equal; otherwise gives the count and first place of the differences.
template <class T>
[[nodiscard]] ::testing::AssertionResult same_pixels(const Image<T>& a, const Image<T>& b) {
  if (a.shape() != b.shape()) {
    return ::testing::AssertionFailure() << to_string(a.shape()) << " against " << to_string(b.shape());
  }
  Index count = 0;
  for (Index i = 0; i < a.size(); ++i) count += a[i] == b[i] ? 0 : 1;
  if (count == 0) return ::testing::AssertionSuccess();
  const Index first = std::ranges::mismatch(a, b).in1 - a.begin();
  return ::testing::AssertionFailure() << count << " pixels differ, first x=" << first % a.shape().x << " in row "
                                       << first / a.shape().x << ": " << ::testing::PrintToString(a[first])
                                       << " against " << ::testing::PrintToString(b[first]);
}

}  // namespace biokern::test
