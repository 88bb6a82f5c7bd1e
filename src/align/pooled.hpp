// Arrays with an element for each pair. Fresh pages for them would cost more than the GPU takes to align the pairs.
#pragma once

#include <memory>
#include <span>

#include "biokern/core/context.hpp"

namespace biokern::align {

/// Uninitialised elements from the context's pool.
template <class T>
class Pooled : public std::span<T> {
 public:
  Pooled() = default;
  Pooled(Context& context, std::size_t size, Memory memory = Memory::host)
      : storage_(context.allocate(size * sizeof(T), memory)) {
    shrink(size);
  }

  /// Keeps the first `size` elements.
  void shrink(std::size_t size) { std::span<T>::operator=({reinterpret_cast<T*>(storage_.get()), size}); }

 private:
  std::shared_ptr<std::byte> storage_;
};

}  // namespace biokern::align
