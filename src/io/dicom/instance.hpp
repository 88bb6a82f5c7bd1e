// One DICOM file: what its header says, and the decoding of one of its frames.
#pragma once

#include "biokern/io/array.hpp"
#include "io/files.hpp"

namespace biokern::io::dicom {

/// Bytes of the file.
struct Extent {
  std::size_t offset = 0;
  std::size_t size = 0;
};

struct Frame {
  /// The centre of its first pixel.
  std::optional<Vector3> position_mm;
  /// The directions of its rows and of its columns.
  std::optional<std::array<Vector3, 2>> directions;
  double slope = 1;
  double intercept = 0;
  /// A-lines at the end of a polar frame that hold no data.
  Index padded_lines = 0;
  /// Where its pixels are: one run, or the fragments of a compressed frame.
  std::vector<Extent> parts;
};

struct Encoding {
  std::string transfer_syntax;
  bool compressed = false;
  bool big_endian = false;
  std::string photometric;
  int samples = 1;
  int bits_allocated = 0;
  int bits_stored = 0;
  int high_bit = 0;
  bool is_signed = false;
  bool planar = false;
  /// A colour for each stored value.
  std::vector<Rgb> palette;
};

struct Instance {
  /// Of one frame as `decode_frame` gives it, before rescale; the spacing along z is one that the file states.
  Header header;
  /// What the object is, if it has no pixels; `frames` is then empty.
  std::string kind;
  std::string uid;
  std::string series_uid;
  std::string series_number;
  std::string modality;
  std::string echo;
  double number = 0;
  bool is_localizer = false;
  Encoding encoding;
  std::vector<Frame> frames;
  /// The data set of a deflated file; extents then lie in this.
  std::string inflated;
};

/// Reads the header, and checks that the pixel data is all there.
[[nodiscard]] Instance read_instance(Context& context, const Path& path);

void read_part(const Instance& instance, Extent part, void* target);

/// Stored values in `header.scalar`, or RGB for every kind of colour.
void decode_frame(const Instance& instance, const Frame& frame, std::byte* target);

}  // namespace biokern::io::dicom
