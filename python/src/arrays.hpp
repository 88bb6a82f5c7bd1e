// Arrays between Python and the library, without copies.
#pragma once

#include <nanobind/ndarray.h>

#include "biokern/io/array.hpp"
#include "python/src/gpu.hpp"
#include "python/src/worker.hpp"

namespace biokern::python {

using AnyArray = nb::ndarray<nb::ro>;
template <class T>
using Dense = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;
/// Millimetres along z, y and x.
using SpacingTuple = std::tuple<std::optional<double>, std::optional<double>, std::optional<double>>;

[[nodiscard]] Spacing spacing_of(const SpacingTuple& spacing);
[[nodiscard]] SpacingTuple to_tuple(const Spacing& spacing);
/// From NumPy's order.
[[nodiscard]] Shape shape_of(const std::vector<Index>& shape);

/// A method's input on the host or the GPU, ready to be viewed.
class Pixels {
 public:
  /// Borrows `array` if it holds `element` in a layout that a view can describe. Otherwise a GPU array is converted
  /// where it is; host arrays must come converted. Work that its producer ordered before our stream has ended on
  /// return.
  Pixels(Worker& worker, const AnyArray& array, Element element, std::string_view name);

  /// `T` is the element, or Rgb for bytes with a last axis of three.
  template <class T>
  [[nodiscard]] ImageView<const T> view() const {
    ImageView<const T> result(static_cast<const T*>(layout_.data), extent(std::is_same_v<T, Rgb>), {}, memory_);
    if (!std::is_same_v<T, Rgb> && !converted_) {
      if (result.shape.y > 1) result.row_stride = layout_.strides[2];
      result.slice_stride = result.shape.z > 1 ? layout_.strides[1] : result.row_stride * result.shape.y;
    }
    return result;
  }
  [[nodiscard]] io::Scalar scalar() const { return scalar_; }
  [[nodiscard]] int rank() const { return static_cast<int>(array_.ndim()); }
  /// In NumPy's order.
  [[nodiscard]] std::vector<Index> shape() const { return {layout_.shape.end() - rank(), layout_.shape.end()}; }

 private:
  [[nodiscard]] Shape extent(bool is_colour) const;

  AnyArray array_;
  std::shared_ptr<std::byte> converted_;
  Strided layout_;
  io::Scalar scalar_;
  Memory memory_;
};

/// A NumPy array that shares `storage`; or, for memory on the GPU of `context`, an object that offers it by DLPack.
[[nodiscard]] nb::any share(std::shared_ptr<std::byte> storage, io::Scalar scalar, const std::vector<Index>& shape,
                            const Context* context = nullptr);

/// With two axes if `rank` is 2, and else three. `context` is needed for an image on the GPU.
template <class T>
[[nodiscard]] nb::any share(const Image<T>& image, int rank, const Context* context = nullptr) {
  const auto [x, y, z] = image.shape();
  return share(image.storage(), io::scalar_of<T>(), rank == 2 ? std::vector{y, x} : std::vector{z, y, x},
               image.memory() == Memory::device ? context : nullptr);
}

/// A copy of plain values as a NumPy array of `T`; `shape` is their count if empty.
template <class T, class Value>
[[nodiscard]] nb::any copy_of(const std::vector<Value>& values, std::vector<Index> shape = {}) {
  const auto bytes = std::as_bytes(std::span(values));
  auto storage = allocate(bytes.size());
  std::ranges::copy(bytes, storage.get());
  if (shape.empty()) shape = {std::ssize(values)};
  return share(std::move(storage), io::scalar_of<T>(), shape);
}

/// From a `biokern.Header`, or None, and the `shape` of its values with their colour.
[[nodiscard]] io::Header header_of(nb::handle header, io::Scalar scalar, std::vector<Index> shape);
/// A dense host array with its header. The array must outlive the result.
[[nodiscard]] io::Array array_of(nb::handle values, nb::handle header);
[[nodiscard]] Geometry geometry_of(nb::handle header);
/// The arguments of a `biokern.Header` for a mask; none if nothing is known.
[[nodiscard]] nb::dict to_dict(const Geometry& geometry);
/// The values, and the arguments of their `biokern.Header`.
[[nodiscard]] nb::any share(const io::Array& array);

/// The values of a dense host array of up to three axes, which must outlive the result.
template <class T>
[[nodiscard]] Image<T> borrow_image(nb::handle values) {
  const auto array = nb::cast<Dense<T>>(values, false);
  auto* first = reinterpret_cast<std::byte*>(const_cast<T*>(array.data()));
  return {{std::shared_ptr<void>(), first}, shape_of({array.shape_ptr(), array.shape_ptr() + array.ndim()})};
}

}  // namespace biokern::python
