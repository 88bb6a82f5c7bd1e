// The elements of a DICOM file (PS3.5, chapter 7). Damage is refused; it never ends the process.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <vector>

#include "core/text.hpp"
#include "io/dicom/tags.hpp"
#include "io/files.hpp"

namespace biokern::io::dicom {

struct DataSet;

/// A data set, or none: every look-up in that finds nothing. Copies share the file's header.
class Fields {
 public:
  Fields() = default;
  explicit Fields(std::shared_ptr<const DataSet> set) : set_(std::move(set)) {}

  explicit operator bool() const { return set_ != nullptr; }

  [[nodiscard]] std::string_view bytes(Tag tag) const;
  [[nodiscard]] std::string_view text(Tag tag) const { return trim(bytes(tag)); }

  /// Decimal or integer strings; empty unless there are exactly `count`.
  [[nodiscard]] std::vector<double> numbers(Tag tag, std::size_t count) const;
  [[nodiscard]] std::optional<double> number(Tag tag) const { return to_number(text(tag)); }

  /// A binary value, such as US, SS or FD.
  template <class T>
  [[nodiscard]] std::optional<T> binary(Tag tag, std::size_t position = 0) const {
    const std::string_view all = bytes(tag);
    if (all.size() / sizeof(T) <= position) return std::nullopt;
    std::array<char, sizeof(T)> value{};
    all.copy(value.data(), sizeof(T), position * sizeof(T));
    if (is_big_endian()) std::ranges::reverse(value);
    return std::bit_cast<T>(value);
  }

  /// A sequence is parsed on each call, and may be refused then.
  [[nodiscard]] std::vector<Fields> items(Tag tag) const;
  [[nodiscard]] Fields first(Tag tag) const;

  [[nodiscard]] bool is_big_endian() const;

 private:
  std::shared_ptr<const DataSet> set_;
};

/// The element that holds a file's pixels.
struct PixelData {
  Tag tag = Tag::pixels;
  /// Where its value starts.
  std::size_t offset = 0;
  /// Empty if the value is a list of fragments.
  std::optional<std::size_t> size;
  /// Its type is OW, whose bytes a big-endian file swaps even where they are 8-bit pixels.
  bool is_words = false;
};

/// A file up to its pixels, or all of one that has none.
struct File {
  Fields meta;
  Fields top;
  std::optional<PixelData> pixels;
  /// The data set of a deflated file, in which `pixels` then lie; otherwise null.
  std::shared_ptr<const std::string> inflated;
};

/// Throws InvalidInput if the file ends early or is damaged.
[[nodiscard]] File parse_file(const Path& path);

}  // namespace biokern::io::dicom
