// An open TIFF file and the decoding of one page, through libtiff.
#pragma once

#include <tiffio.h>

#include "biokern/io/array.hpp"
#include "io/files.hpp"

namespace biokern::io {

/// A libtiff handle that keeps its latest complaint in place of printing it.
class TiffFile {
 public:
  /// Check `get()` for null.
  TiffFile(Path path, const char* mode);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;
  ~TiffFile() = default;

  [[nodiscard]] TIFF* get() const { return tiff_.get(); }
  /// A tag of the current page, or else its default, or else zero.
  template <class T>
  [[nodiscard]] T tag(std::uint32_t id) const {
    T value{};
    TIFFGetFieldDefaulted(get(), id, &value);
    return value;
  }
  /// Throws InvalidInput with libtiff's complaint unless `succeeded`.
  void check(bool succeeded) const;

  /// The type, shape and colour of the current page's stored values. Refuses the forms that `read_page` cannot decode.
  [[nodiscard]] Header page_header() const;
  /// How many grey values each pixel has, without alpha; 1 for colour.
  [[nodiscard]] Index grey_samples() const;
  /// Empty unless the page has one.
  [[nodiscard]] std::vector<Rgb> palette() const;
  /// Decodes the current page's colours, or one of its grey samples.
  void read_page(std::byte* target, Index sample) const;

 private:
  Path path_;
  std::string complaint_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

/// TIFF's SampleFormat for `scalar`.
[[nodiscard]] std::uint16_t sample_format(Scalar scalar);

}  // namespace biokern::io
