// Writing results. A failure, such as a full disk, throws Error with the file's name.
#pragma once

#include "biokern/io/array.hpp"

namespace biokern::io {

/// Writes the format that the extension names: .npy, .mat, .h5, .tif, .png, .jpg, .nii, .nii.gz, .nrrd, .mha or .dcm.
///
/// Geometry is kept as far as the format can hold it. Values that it cannot hold are refused, never rounded.
void write(Context& context, const std::filesystem::path& path, const Array& array);

/// A version 5 MAT file, with each array in its own shape: element (i, j) of MATLAB is row i, column j.
void write_mat(const std::filesystem::path& path, const std::vector<std::pair<std::string, Array>>& variables);

/// UTF-8 CSV with a header row. Missing numbers are empty, and text that a spreadsheet would run gets a leading quote.
void write_csv(const std::filesystem::path& path, const Table& table);

/// Binary STL.
void write_stl(const std::filesystem::path& path, const Mesh& mesh);

void write_bytes(const std::filesystem::path& path, std::string_view bytes);

}  // namespace biokern::io
