// An input image: a file, or values that the caller already holds.
#pragma once

#include <variant>

#include "biokern/io/read.hpp"
#include "io/files.hpp"

namespace biokern::tasks {

/// An input's pixels as a method takes them, on the host or the GPU.
template <class T>
struct Loaded {
  io::Header header;
  ImageView<const T> pixels;
  /// Holds them, unless they are the caller's.
  Image<T> storage;
  /// The pixels as they came, if `Source::grey_with_holes` had to fill any; otherwise empty.
  Image<T> unfilled;
};

/// Throws InvalidInput, with their count and the first position, if NaN or infinity was filled within `box`.
void require_numbers(const Loaded<float>& image, const Box& box);

struct Source {
  io::Path path;
  /// In place of a file. The values must outlive the task's stages.
  std::optional<io::Array> array;
  /// Values with gaps, or on the GPU, which are read where they are; `array` then holds only their header.
  std::variant<std::monostate, ImageView<const float>, ImageView<const std::uint8_t>, ImageView<const Rgb>> in_place;

  [[nodiscard]] bool empty() const { return path.empty() && !array; }
  /// What messages call it.
  [[nodiscard]] const io::Path& name() const { return array ? array->source : path; }

  /// On the host, and without gaps.
  [[nodiscard]] io::Array read(Context& context, const io::ReadOptions& options = {}) const;
  [[nodiscard]] Loaded<float> grey(Context& context, const io::ReadOptions& options) const;
  /// The same, but NaN and infinity on the host become the header's padding. Call `require_numbers` on what is used.
  [[nodiscard]] Loaded<float> grey_with_holes(Context& context, const io::ReadOptions& options) const;
  /// As `io::to_labels`. The header is that of the labels as they came.
  [[nodiscard]] Loaded<std::uint8_t> labels(Context& context, const io::Header& grid, bool resample) const;
};

}  // namespace biokern::tasks
