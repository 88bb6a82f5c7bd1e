// The formats' readers and writers, and what they share.
#pragma once

#include <functional>

#include "biokern/io/read.hpp"
#include "io/compression.hpp"

namespace biokern::io {

/// An open file: its header, and a way to its frames.
struct Decoder {
  Header header;
  /// Decodes a range of frames into dense memory. Empty if `storage` already holds them all.
  std::function<void(Context&, Range frames, std::byte* target)> decode;
  std::shared_ptr<std::byte> storage;
  /// It holds only the volume that `ReadOptions::volume` names.
  bool is_chosen_volume = false;
};

/// A decoder for values that are already in memory.
[[nodiscard]] inline Decoder decoded(const Array& array) { return {array, nullptr, array.storage}; }

enum class Format : std::uint8_t { unknown, png, jpeg, tiff, dicom, nifti, nrrd, metaimage, mat, hdf5, npy };

[[nodiscard]] Format identify(const Path& path);
/// Opens a file of any format.
[[nodiscard]] Decoder open_file(Context& context, const Path& path, const ReadOptions& options);

[[nodiscard]] Decoder open_folder(Context& context, const Path& path, const ReadOptions& options);
[[nodiscard]] Decoder open_png(Context& context, const Path& path, const ReadOptions& options);
[[nodiscard]] Decoder open_jpeg(Context& context, const Path& path, const ReadOptions& options);
[[nodiscard]] Decoder open_tiff(Context& context, const Path& path, const ReadOptions& options);
[[nodiscard]] Decoder open_nifti(Context& context, const Path& path, const ReadOptions& options);
[[nodiscard]] Decoder open_nrrd(Context& context, const Path& path, const ReadOptions& options);
[[nodiscard]] Decoder open_metaimage(Context& context, const Path& path, const ReadOptions& options);
[[nodiscard]] Decoder open_mat(Context& context, const Path& path, const ReadOptions& options);
[[nodiscard]] Decoder open_hdf5(Context& context, const Path& path, const ReadOptions& options);
/// A MAT file of version 7.3, which is HDF5.
[[nodiscard]] Decoder open_mat_73(Context& context, const Path& path, const ReadOptions& options);
[[nodiscard]] Decoder open_npy(Context& context, const Path& path, const ReadOptions& options);
/// One DICOM file, or those of the folder `source`.
[[nodiscard]] Decoder open_dicom(Context& context, const Path& source, const std::vector<Path>& files,
                                 const ReadOptions& options);

void write_png(const Path& path, const Array& array);
[[nodiscard]] std::string encode_jpeg(const Array& array, int quality);
void write_tiff(Context& context, const Path& path, const Array& array);
void write_nifti(Context& context, const Path& path, const Array& array);
/// The same for values that are made when they are needed, so that a .nii.gz never has them all in memory.
void write_nifti(Context& context, const Path& path, const Header& header, ByteSource values);
void write_nrrd(Context& context, const Path& path, const Array& array);
void write_metaimage(const Path& path, const Array& array);
void write_hdf5(const Path& path, const Array& array);
void write_npy(const Path& path, const Array& array);
void write_dicom(const Path& path, const Array& array);

/// Whether a DICOM file is an image, and not an index, a report or a segmentation.
[[nodiscard]] bool is_dicom_image(const Path& path);

/// How many of the last axes make one volume: three, or two for the channels of a single picture.
[[nodiscard]] Index volume_rank(const Header& header);

/// Refuses a shape without elements, or with more than `options.max_pixels`.
void check_size(const Header& header, const ReadOptions& options);
/// Uninitialised values for `header`, after `check_size`.
[[nodiscard]] Array allocate_array(Context& context, const Header& header, const ReadOptions& options);

/// "5x512x512".
[[nodiscard]] std::string shape_text(const std::vector<Index>& shape);
/// The first few of `names`, and how many more there are.
[[nodiscard]] std::string listing(const std::vector<std::string>& names, std::size_t most = 5);
/// The shape with colour as a last axis.
[[nodiscard]] std::vector<Index> full_shape(const Header& header);

/// Millimetres a pixel, or nothing for no resolution and for the 72 and 96 dpi that software writes by default.
[[nodiscard]] std::optional<double> spacing_from_dpi(double dpi);
/// The step in millimetres from each index to the next along `axis`; 1 mm stands in for an unknown spacing.
[[nodiscard]] Vector3 step_along(const Geometry& geometry, int axis);
/// Sets the spacing and direction of `axis` from its step; a step of no length leaves the spacing unknown.
void set_step(Geometry& geometry, int axis, const Vector3& step_mm);
[[nodiscard]] std::optional<double>& spacing_along(Spacing& spacing, int axis);

}  // namespace biokern::io
