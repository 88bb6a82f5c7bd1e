// One DICOM file: what its header says, and the decoding of one of its frames.
#pragma once

#include "biokern/io/read.hpp"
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
  /// Orders the frames at one position into volumes.
  std::vector<double> order;
  /// Of a polar frame: the A-lines at its end that hold no data, the row of its seam, and as in `PolarScan`.
  Index padded_lines = 0;
  Index seam = 0;
  double depth_offset = 0;
  /// In a pullback: the distance from the frame before, and the time from any fixed moment.
  std::optional<double> step_mm;
  std::optional<double> time_s;
  /// Where its pixels are: one run, or the fragments of a compressed frame.
  std::vector<Extent> parts;
};

struct Encoding {
  std::string transfer_syntax;
  bool compressed = false;
  bool big_endian = false;
  /// The bytes of 8-bit pixels were swapped as words.
  bool swaps_pairs = false;
  Scalar stored = Scalar::u8;
  std::string photometric;
  int samples = 1;
  int bits_allocated = 0;
  int bits_stored = 0;
  int high_bit = 0;
  bool is_signed = false;
  bool planar = false;
  /// At most one of these gives what each pattern of stored bits stands for.
  std::vector<Rgb> palette;
  std::vector<std::uint16_t> modality_table;
};

/// How a catheter was drawn back.
struct Drive {
  std::optional<double> speed_mm_per_s;
  /// The time between frames, if they have none of their own.
  std::optional<double> period_s;
  /// Counted from 1, both included.
  std::optional<double> first_frame;
  std::optional<double> last_frame;
};

struct Instance {
  /// Of one frame as `decode_frame` gives it, before rescale; the spacing along z is one that the file states.
  Header header;
  /// What the object is, if it is no image; `frames` is then empty.
  std::string kind;
  /// Why its pixels cannot be decoded; `frames` is then empty too.
  std::optional<Message> unsupported;
  std::string uid;
  std::string series_uid;
  std::string series_number;
  std::string modality;
  std::string echo;
  double number = 0;
  std::string image_type;
  std::optional<double> acquisition;
  std::optional<double> thickness_mm;
  /// Shared by the files of one long film.
  std::string concatenation;
  bool is_localizer = false;
  Drive drive;
  Encoding encoding;
  std::vector<Frame> frames;
  /// The data set of a deflated file; extents then lie in this.
  std::shared_ptr<const std::string> inflated;
};

/// Reads the header, and checks that the pixel data is all there.
[[nodiscard]] Instance read_instance(Context& context, const Path& path, const ReadOptions& options);

void read_part(const Instance& instance, Extent part, void* target);

/// Stored values in `header.scalar`, or RGB for every kind of colour.
void decode_frame(const Instance& instance, const Frame& frame, std::byte* target);

}  // namespace biokern::io::dicom
