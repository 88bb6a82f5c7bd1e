// Images of up to three dimensions, and views of them.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "biokern/core/context.hpp"
#include "biokern/core/geometry.hpp"

namespace biokern {

struct Rgb {
  std::uint8_t r;
  std::uint8_t g;
  std::uint8_t b;

  friend constexpr bool operator==(const Rgb&, const Rgb&) = default;
};

/// Pixels owned by someone else. Those of a row are adjacent; strides count pixels.
template <class T>
struct ImageView {
  T* data = nullptr;
  Shape shape;
  Index row_stride = 0;
  Index slice_stride = 0;
  Spacing spacing_mm;
  Memory memory = Memory::host;

  constexpr ImageView() = default;
  /// A view without gaps between rows or slices.
  constexpr ImageView(T* pixels, Shape extent, Spacing spacing = {}, Memory place = Memory::host)
      : data(pixels),
        shape(extent),
        row_stride(extent.x),
        slice_stride(extent.x * extent.y),
        spacing_mm(spacing),
        memory(place) {}
  template <class U>
    requires std::same_as<const U, T>
  constexpr ImageView(const ImageView<U>& other)
      : data(other.data),
        shape(other.shape),
        row_stride(other.row_stride),
        slice_stride(other.slice_stride),
        spacing_mm(other.spacing_mm),
        memory(other.memory) {}

  [[nodiscard]] constexpr T* row(Index y, Index z = 0) const { return data + y * row_stride + z * slice_stride; }
  [[nodiscard]] constexpr T& operator()(Index x, Index y, Index z = 0) const { return row(y, z)[x]; }
  [[nodiscard]] constexpr bool is_dense() const {
    return (shape.y <= 1 || row_stride == shape.x) && (shape.z <= 1 || slice_stride == shape.x * shape.y);
  }

  /// The part inside `box`, which must lie within the view.
  [[nodiscard]] constexpr ImageView crop(const Box& box) const {
    ImageView part = *this;
    part.data = row(box.y.begin, box.z.begin) + box.x.begin;
    part.shape = box.shape();
    return part;
  }
  [[nodiscard]] constexpr ImageView slices(Range z) const { return crop({{0, shape.x}, {0, shape.y}, z}); }
  [[nodiscard]] constexpr ImageView slice(Index z) const { return slices({z, z + 1}); }
};

/// Pixels without gaps, x fastest. Moves, and copies only through `copy_of`.
template <class T>
class Image {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Image() = default;
  /// Every pixel is `value`.
  explicit Image(Shape shape, T value = {}) : Image(allocate(bytes(shape)), shape) { std::ranges::fill(*this, value); }
  /// Uninitialised pixels from the context's pool.
  Image(Context& context, Shape shape, Memory memory = Memory::host)
      : Image(context.allocate(bytes(shape), memory), shape, memory) {}
  /// Shares ownership of existing pixels.
  Image(std::shared_ptr<std::byte> storage, Shape shape, Memory memory = Memory::host)
      : storage_(std::move(storage)), shape_(shape), memory_(memory) {}
  Image(Image&& other) noexcept { *this = std::move(other); }
  Image& operator=(Image&& other) noexcept {
    storage_ = std::move(other.storage_);
    shape_ = std::exchange(other.shape_, {});
    memory_ = other.memory_;
    spacing_mm = other.spacing_mm;
    return *this;
  }
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;
  ~Image() = default;

  /// A copy of host pixels.
  [[nodiscard]] static Image copy_of(ImageView<const T> source) {
    Image image(allocate(bytes(source.shape)), source.shape);
    image.spacing_mm = source.spacing_mm;
    for (Index z = 0; z < source.shape.z; ++z) {
      for (Index y = 0; y < source.shape.y; ++y) std::copy_n(source.row(y, z), source.shape.x, image.row(y, z));
    }
    return image;
  }

  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] Index size() const { return shape_.size(); }
  [[nodiscard]] Memory memory() const { return memory_; }
  [[nodiscard]] const std::shared_ptr<std::byte>& storage() const { return storage_; }

  [[nodiscard]] T* data() { return reinterpret_cast<T*>(storage_.get()); }
  [[nodiscard]] const T* data() const { return reinterpret_cast<const T*>(storage_.get()); }
  [[nodiscard]] T* begin() { return data(); }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] T* end() { return data() + size(); }
  [[nodiscard]] const T* end() const { return data() + size(); }
  [[nodiscard]] T* row(Index y, Index z = 0) { return data() + (z * shape_.y + y) * shape_.x; }
  [[nodiscard]] const T* row(Index y, Index z = 0) const { return data() + (z * shape_.y + y) * shape_.x; }
  [[nodiscard]] T& operator()(Index x, Index y, Index z = 0) { return row(y, z)[x]; }
  [[nodiscard]] const T& operator()(Index x, Index y, Index z = 0) const { return row(y, z)[x]; }
  [[nodiscard]] T& operator[](Index i) { return data()[i]; }
  [[nodiscard]] const T& operator[](Index i) const { return data()[i]; }

  [[nodiscard]] ImageView<T> view() { return {data(), shape_, spacing_mm, memory_}; }
  [[nodiscard]] ImageView<const T> view() const { return {data(), shape_, spacing_mm, memory_}; }
  operator ImageView<T>() { return view(); }
  operator ImageView<const T>() const { return view(); }

  /// Compares the shapes and host pixels.
  friend bool operator==(const Image& a, const Image& b) { return a.shape_ == b.shape_ && std::ranges::equal(a, b); }

  Spacing spacing_mm;

 private:
  static std::size_t bytes(Shape shape) { return static_cast<std::size_t>(shape.size()) * sizeof(T); }

  std::shared_ptr<std::byte> storage_;
  Shape shape_;
  Memory memory_ = Memory::host;
};

/// Throws InvalidInput with the count and first position of any NaN or infinity among host pixels.
void require_finite(ImageView<const float> image, std::string_view name);
/// Throws InvalidInput, such as "seeds is 256x256 but image is 512x512", unless the shapes are equal.
void require_same_shape(Shape a, std::string_view a_name, Shape b, std::string_view b_name);

}  // namespace biokern
