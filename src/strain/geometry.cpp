// A result in millimetres and in Cartesian axes.
#include <cmath>

#include "strain/fields.hpp"

namespace biokern::strain {
namespace {

Beams beams_of(const Result& result) { return Beams::of(result.settings, result.spacing_mm, result.line_count); }

double from_middle(const Result& result, double line) { return line - static_cast<double>(result.line_count - 1) / 2; }

}  // namespace

Point position_mm(const Result& result, double line, double sample) {
  const Beams beams = beams_of(result);
  const double sample_mm = result.spacing_mm.y.value_or(NAN);
  if (beams.radians == 0) return {from_middle(result, line) * result.spacing_mm.x.value_or(NAN), sample * sample_mm};
  const double angle = from_middle(result, line) * beams.radians;
  const double radius = beams.apex + sample;
  return {radius * std::sin(angle) * sample_mm, (radius * std::cos(angle) - beams.apex) * sample_mm};
}

Image<float> axial_mm(const Result& result) {
  auto field = Image<float>::copy_of(result.axial);
  for (float& value : field) value *= static_cast<float>(result.spacing_mm.y.value_or(NAN));
  return field;
}

Image<float> lateral_mm(const Result& result) {
  const Beams beams = beams_of(result);
  auto field = Image<float>::copy_of(result.lateral);
  for (Index y = 0; y < field.shape().y; ++y) {
    const double arc_mm =
        beams.radians * (beams.apex + static_cast<double>(result.samples[y])) * result.spacing_mm.y.value_or(NAN);
    const auto line_mm = static_cast<float>(beams.radians > 0 ? arc_mm : result.spacing_mm.x.value_or(NAN));
    for (Index x = 0; x < field.shape().x; ++x) field(x, y) *= line_mm;
  }
  return field;
}

Cartesian to_cartesian(const Result& result) {
  const Shape shape = result.valid.shape();
  const Beams beams = beams_of(result);
  Cartesian out;
  for (Image<float>* field : {&out.x_mm, &out.z_mm, &out.strain_xx, &out.strain_zz, &out.strain_xz,
                              &out.principal_strain_min, &out.principal_strain_max})
    *field = Image<float>(shape);
  for (Index x = 0; x < shape.x; ++x) {
    const auto line = static_cast<double>(result.lines[x]);
    const auto cosine = static_cast<float>(std::cos(2 * from_middle(result, line) * beams.radians));
    const auto sine = static_cast<float>(std::sin(2 * from_middle(result, line) * beams.radians));
    for (Index y = 0; y < shape.y; ++y) {
      const Point place = position_mm(result, line, static_cast<double>(result.samples[y]));
      out.x_mm(x, y) = static_cast<float>(place.x);
      out.z_mm(x, y) = static_cast<float>(place.y);
      // Mohr's circle.
      const float along = result.axial_strain(x, y);
      const float across = result.lateral_strain(x, y);
      const float shear = result.shear_strain(x, y);
      const float mean = (along + across) / 2;
      const float half = (along - across) / 2;
      const float turned = half * cosine - shear * sine;
      out.strain_zz(x, y) = beams.radians > 0 ? mean + turned : along;
      out.strain_xx(x, y) = beams.radians > 0 ? mean - turned : across;
      out.strain_xz(x, y) = half * sine + shear * cosine;
      const float radius = std::sqrt(half * half + shear * shear);
      out.principal_strain_min(x, y) = mean - radius;
      out.principal_strain_max(x, y) = mean + radius;
    }
  }
  return out;
}

}  // namespace biokern::strain
