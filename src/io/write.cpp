#include "biokern/io/write.hpp"

#include <fmt/format.h>

#include "io/c_locale.hpp"
#include "io/formats.hpp"
#include "io/vector3.hpp"

namespace biokern::io {
namespace {

void require_picture(const Path& path, const Array& array, Scalar widest) {
  if (array.extent().z > 1 || (array.scalar != Scalar::u8 && array.scalar != widest)) {
    refuse_file(path.filename(), "this format cannot hold {} {} values; use .tif, .nii.gz or .npy",
                shape_text(array.shape), to_string(array.scalar));
  }
}

/// A slice that lies outside the plane z = 0 needs a third axis to say where. DICOM always gives it one.
Array in_space(Array array) {
  const auto& placement = array.geometry.placement;
  if (!placement || (array.shape.size() != 2 && volume_rank(array) != 2)) return array;
  const bool is_flat = placement->origin_mm[2] == 0 && placement->axes[0][2] == 0 && placement->axes[1][2] == 0;
  if (!is_flat || array.format.starts_with("DICOM")) array.shape.insert(array.shape.end() - 2, 1);
  return array;
}

void append_cell(std::string& line, std::int64_t value) { fmt::format_to(std::back_inserter(line), "{}", value); }

/// Up to 15 digits, but none beyond those of a value that was computed in single precision.
void append_cell(std::string& line, double value) {
  if (std::isnan(value)) return;
  const bool is_single = std::abs(value) < 1e4 && static_cast<float>(value) == value;
  if (is_single) {
    fmt::format_to(std::back_inserter(line), "{}", static_cast<float>(value));
  } else {
    fmt::format_to(std::back_inserter(line), "{:.15g}", value);
  }
}

void append_cell(std::string& line, const std::string& text) {
  const bool runs = text.find_first_of("=+-@\t\r") == 0;
  const bool quoted = text.find_first_of(",;\"\r\n\t") != std::string::npos;
  if (quoted) line += '"';
  if (runs) line += '\'';
  for (const char c : text) line.append(c == '"' ? 2 : 1, c);
  if (quoted) line += '"';
}

}  // namespace

void write(Context& context, const Path& path, const Array& array) {
  const std::string extension = extension_of(path);
  const CLocale locale;
  errno = 0;
  if (extension == ".npy") {
    write_npy(path, array);
  } else if (extension == ".mat") {
    write_mat(path, {{"data", array}});
  } else if (extension == ".h5" || extension == ".hdf5") {
    write_hdf5(path, array);
  } else if (extension == ".nii" || extension == ".nii.gz") {
    write_nifti(context, path, in_space(array));
  } else if (is_complex(array.scalar)) {
    refuse_file(path.filename(), "complex values need .npy, .mat, .h5 or .nii");
  } else if (extension == ".tif" || extension == ".tiff") {
    write_tiff(context, path, array);
  } else if (extension == ".png") {
    require_picture(path, array, Scalar::u16);
    write_png(path, array);
  } else if (extension == ".jpg" || extension == ".jpeg") {
    require_picture(path, array, Scalar::u8);
    write_bytes(path, encode_jpeg(array, 95));
  } else if (extension == ".nrrd") {
    write_nrrd(context, path, in_space(array));
  } else if (extension == ".mha") {
    write_metaimage(path, in_space(array));
  } else if (extension == ".dcm") {
    write_dicom(path, array);
  } else {
    refuse_file(path.filename(),
                "the extension must be .npy, .mat, .h5, .tif, .png, .jpg, .nii, .nii.gz, .nrrd, .mha or .dcm");
  }
}

void write_csv(const Path& path, const Table& table) {
  OutputFile file(path);
  std::string line;
  const auto write_row = [&](const auto& append) {
    line.clear();
    for (const Table::Column& column : table.columns) {
      if (&column != table.columns.data()) line += ',';
      append(column);
    }
    file.write(line += '\n');
  };
  write_row([&](const Table::Column& column) { append_cell(line, column.name); });
  for (std::size_t row = 0; row < table.rows(); ++row) {
    write_row([&](const Table::Column& column) {
      std::visit([&](const auto& cells) { append_cell(line, cells[row]); }, column.values);
    });
  }
  file.close();
}

void write_stl(const Path& path, const Mesh& mesh) {
  OutputFile file(path);
  file.write(fmt::format("{:<80}", "biokern; millimetres; SPACE=LPS"));
  const auto count = static_cast<std::uint32_t>(mesh.triangles.size());
  file.write(&count, sizeof count);
  // A record is the normal, three corners and two bytes of attributes, which stay zero.
  constexpr std::size_t kRecordBytes = 50;
  std::array<std::array<float, 3>, 5> record{};
  for (const auto& triangle : mesh.triangles) {
    std::array<Vector3, 3> corners{};
    for (int i = 0; i < 3; ++i) {
      if (triangle[i] >= mesh.vertices_mm.size())
        refuse("a triangle names vertex {}, but there are {}", triangle[i], mesh.vertices_mm.size());
      record[i + 1] = mesh.vertices_mm[triangle[i]];
      std::ranges::copy(record[i + 1], corners[i].begin());
    }
    const Vector3 normal = cross(corners[1] - corners[0], corners[2] - corners[0]);
    std::ranges::copy((1 / std::max(length(normal), 1e-30)) * normal, record[0].begin());
    file.write(record.data(), kRecordBytes);
  }
  file.close();
}

}  // namespace biokern::io
