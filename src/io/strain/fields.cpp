#include "biokern/io/strain.hpp"
#include "biokern/io/write.hpp"

namespace biokern::io {
namespace {

Array as_row(const std::vector<Index>& values) {
  Image<double> row({std::ssize(values)});
  std::ranges::copy(values, row.begin());
  return as_array(row);
}

}  // namespace

void write_fields(const std::filesystem::path& path, const strain::Result& result) {
  constexpr Index kVersion = 1;
  const strain::Cartesian cartesian = to_cartesian(result);
  write_mat(path, {{"format_version", as_row({kVersion})},
                   {"sample", as_row(result.samples)},
                   {"line", as_row(result.lines)},
                   {"axial", as_array(result.axial)},
                   {"lateral", as_array(result.lateral)},
                   {"axial_mm", as_array(axial_mm(result))},
                   {"lateral_mm", as_array(lateral_mm(result))},
                   {"axial_strain", as_array(result.axial_strain)},
                   {"lateral_strain", as_array(result.lateral_strain)},
                   {"shear_strain", as_array(result.shear_strain)},
                   {"correlation", as_array(result.correlation)},
                   {"valid", as_array(result.valid)},
                   {"x_mm", as_array(cartesian.x_mm)},
                   {"z_mm", as_array(cartesian.z_mm)},
                   {"strain_xx", as_array(cartesian.strain_xx)},
                   {"strain_zz", as_array(cartesian.strain_zz)},
                   {"strain_xz", as_array(cartesian.strain_xz)},
                   {"principal_strain_min", as_array(cartesian.principal_strain_min)},
                   {"principal_strain_max", as_array(cartesian.principal_strain_max)}});
}

}  // namespace biokern::io
