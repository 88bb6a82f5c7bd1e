// What DLPack needs of the GPU. Without CUDA these throw InvalidInput.
#pragma once

#include <array>

#include "biokern/core.hpp"

namespace biokern::python {

/// Elements in any layout; strides count elements.
struct Strided {
  const void* data = nullptr;
  /// DLPack's type code and width.
  int code = 0;
  int bits = 0;
  /// Slowest axis first, after leading ones.
  std::array<Index, 4> shape{1, 1, 1, 1};
  std::array<Index, 4> strides{};
};

/// The element types that the methods take.
enum class Element : std::uint8_t { u8, i32, f32 };

/// The stream that a producer must order its pending work before.
[[nodiscard]] std::uintptr_t stream_handle(Context& context);
/// Blocks until the context's streams are idle.
void finish_gpu_work(Context& context);
/// Blocks until every stream of GPU `index` is idle, other libraries' too.
void finish_all_gpu_work(int index) noexcept;

/// A dense copy on the GPU; null if a value has no exact equal in an integer `element`.
[[nodiscard]] std::shared_ptr<std::byte> convert_on_gpu(Context& context, const Strided& source, Element element);
[[nodiscard]] std::shared_ptr<std::byte> upload(Context& context, const void* source, std::size_t bytes);

}  // namespace biokern::python
