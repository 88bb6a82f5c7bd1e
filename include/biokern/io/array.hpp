// Values of any type and rank as a file holds them, and their conversion to the images that the methods take.
#pragma once

#include <complex>
#include <filesystem>
#include <tuple>

#include "biokern/core.hpp"

namespace biokern::io {

/// Element types, in the order of `ScalarTypes`.
enum class Scalar : std::uint8_t { u8, i8, u16, i16, u32, i32, u64, i64, f32, f64, c64, c128 };
using ScalarTypes = std::tuple<std::uint8_t, std::int8_t, std::uint16_t, std::int16_t, std::uint32_t, std::int32_t,
                               std::uint64_t, std::int64_t, float, double, std::complex<float>, std::complex<double>>;

template <class T, std::size_t Position = 0>
[[nodiscard]] constexpr Scalar scalar_of() {
  if constexpr (std::is_same_v<T, std::tuple_element_t<Position, ScalarTypes>>) {
    return static_cast<Scalar>(Position);
  } else {
    return scalar_of<T, Position + 1>();
  }
}

/// Calls `function` with a zero of the type that `scalar` names.
template <std::size_t Position = 0, class Function>
decltype(auto) with_type(Scalar scalar, const Function& function) {
  if constexpr (Position + 1 < std::tuple_size_v<ScalarTypes>) {
    if (scalar != static_cast<Scalar>(Position)) return with_type<Position + 1>(scalar, function);
  }
  return function(std::tuple_element_t<Position, ScalarTypes>{});
}

/// NumPy's name, such as "uint16".
[[nodiscard]] std::string to_string(Scalar scalar);
[[nodiscard]] std::size_t size_of(Scalar scalar);
[[nodiscard]] constexpr bool is_complex(Scalar scalar) { return scalar >= Scalar::c64; }

/// The calibration of an OCT pullback stored with one A-line a row.
struct PolarScan {
  /// Depth in tissue from one column to the next: the refractive index is applied.
  double sample_spacing_mm = 0;
  /// For each frame, what to add to a column to get its depth in samples from the catheter's centre.
  std::vector<double> depth_offset;
  /// The direction of the seam line, clockwise from straight up.
  double first_line_degrees = 0;
  bool clockwise = true;
  /// For each frame, the row of its seam line; empty if that is always row 0.
  std::vector<Index> seam;
  /// For each frame, how many rows make its turn; the rest are padding. Empty if all rows do.
  std::vector<Index> lines;
};

/// How the catheter of a pullback moved.
struct Motion {
  /// Each frame's distance from the first; empty unless the steps are known and uneven.
  std::vector<double> positions_mm;
  /// The frames of the pullback itself, if the catheter rested before or after them.
  std::optional<Range> frames;
};

/// A NIfTI file places its grid twice. `Header::geometry` is the sform, if there is one.
struct NiftiForms {
  int sform_code = 0;
  int qform_code = 0;
  Geometry qform;
};

/// All that is known of a file but its values.
struct Header {
  std::filesystem::path source;
  /// Such as "DICOM series".
  std::string format;
  Scalar scalar = Scalar::u8;
  /// Slowest axis first, without colour: the last three are z, y and x.
  std::vector<Index> shape;
  /// 3 for interleaved red, green and blue, otherwise 1.
  int channels = 1;
  Geometry geometry;
  /// Low values are meant to be shown bright. They are kept as stored.
  bool white_is_zero = false;
  /// The value of pixels outside the scanned field, to be left out of statistics.
  std::optional<double> padding;
  /// The largest value that the encoding can hold, where that is not simply the largest of `scalar`.
  std::optional<double> ceiling;
  std::optional<PolarScan> polar;
  /// Of RF frames.
  std::optional<double> sampling_rate_hz;
  Motion motion;
  /// OCT intensities that have yet to be compressed for display.
  bool linear_intensity = false;
  /// The file says that its pixels show text which identifies the patient.
  bool burned_in_text = false;
  /// Copy this to a mask, so that it lies on its image whichever form a viewer takes.
  std::optional<NiftiForms> nifti;
  /// What the volumes of 4-D data are, such as "channels"; empty if the file does not say.
  std::string volume_kind;

  /// The last two axes as x and y, and all others together as z.
  [[nodiscard]] Shape extent() const;
  [[nodiscard]] std::size_t frame_bytes() const;
  [[nodiscard]] std::size_t bytes() const { return frame_bytes() * static_cast<std::size_t>(extent().z); }
};

/// A header with its values, dense and in row-major order. Copies share the values.
struct Array : Header {
  std::shared_ptr<std::byte> storage;

  /// The elements; `T` must be the type of `scalar`.
  template <class T>
  [[nodiscard]] std::span<T> values() const {
    return {reinterpret_cast<T*>(storage.get()), bytes() / sizeof(T)};
  }
  /// Whether `image<T>` gives the pixels as they are.
  template <class T>
  [[nodiscard]] bool holds() const {
    if constexpr (std::is_same_v<T, Rgb>) {
      return scalar == Scalar::u8 && channels == 3;
    } else {
      return scalar == scalar_of<T>() && channels == 1;
    }
  }
  /// The pixels without a copy; `holds<T>()` must be true.
  template <class T>
  [[nodiscard]] Image<T> image() const {
    Image<T> result(storage, extent());
    result.spacing_mm = geometry.spacing_mm;
    return result;
  }
};

/// Host pixels as an array for writing, sharing their storage. One slice gives two axes.
template <class T>
[[nodiscard]] Array as_array(const Image<T>& image, const std::optional<Placement>& placement = {}) {
  constexpr bool kColour = std::is_same_v<T, Rgb>;
  const auto [x, y, z] = image.shape();
  return {{.scalar = scalar_of<std::conditional_t<kColour, std::uint8_t, T>>(),
           .shape = z == 1 ? std::vector{y, x} : std::vector{z, y, x},
           .channels = kColour ? 3 : 1,
           .geometry = {image.spacing_mm, placement}},
          image.storage()};
}

/// Throws InvalidInput if there are more than three axes above one element, and says how to choose a volume.
void require_volume(const Header& header);

/// The values as floats; colour becomes 0.299 R + 0.587 G + 0.114 B. May share the array's storage.
///
/// Throws InvalidInput for complex values, more than three axes, NaN and infinity.
[[nodiscard]] Image<float> to_grey(Context& context, const Array& array);

/// The values converted to `scalar`, rounding and clamping to an integer type. May share the array's storage.
[[nodiscard]] Array to_scalar(Context& context, const Array& array, Scalar scalar);

/// Whole numbers from 0 to 255, on the grid of the image that they label.
///
/// Where both files are placed in space, flipped or swapped axes are undone without interpolation. Any other grid is
/// refused, unless `resample` asks for the nearest label at each pixel.
[[nodiscard]] Image<std::uint8_t> to_labels(Context& context, const Array& labels, const Header& grid, bool resample);

}  // namespace biokern::io
