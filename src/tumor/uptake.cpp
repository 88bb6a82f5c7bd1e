#include "tumor/uptake.hpp"

#include <map>

#include "tumor/frame.hpp"

namespace biokern::tumor {
namespace {

Voxel nearest(const Vector3& p) { return {std::lround(p[0]), std::lround(p[1]), std::lround(p[2])}; }

/// The share of a 1 mL sphere that lies in each voxel around its centre.
std::map<Voxel, double> sphere(const Spacing& spacing_mm) {
  constexpr double kRadiusMm = 6.2035;
  constexpr Index kSteps = 16;
  std::map<Voxel, double> shares;
  double total = 0;
  maxflow::for_each_node({{-kSteps, kSteps}, {-kSteps, kSteps}, {-kSteps, kSteps}}, [&](Index x, Index y, Index z) {
    const auto mm = [](Index i) { return (static_cast<double>(i) + 0.5) * kRadiusMm / kSteps; };
    if (std::hypot(mm(x), mm(y), mm(z)) > kRadiusMm) return;
    ++shares[nearest(
        {mm(x) / spacing_mm.x.value_or(1), mm(y) / spacing_mm.y.value_or(1), mm(z) / spacing_mm.z.value_or(1)})];
    ++total;
  });
  for (auto& entry : shares) entry.second /= total;
  return shares;
}

}  // namespace

Uptake uptake_of(const Lesion& lesion, const Scan& scan, const Scan& pet) {
  if (lesion.measurements.voxels == 0) return {NAN, NAN, NAN};
  const Transform to_pet = between(scan, pet);
  const Transform to_scan = to_pet.inverse();
  const Box& box = lesion.box;
  const Shape shape = pet.pixels.shape;
  std::vector<Voxel> inside;
  maxflow::for_each_node(Span::of(box).moved(to_pet).voxels(shape), [&](Index i, Index j, Index k) {
    const auto [x, y, z] = nearest(to_scan({static_cast<double>(i), static_cast<double>(j), static_cast<double>(k)}));
    if (!box.x.contains(x) || !box.y.contains(y) || !box.z.contains(z)) return;
    if (lesion.mask(x - box.x.begin, y - box.y.begin, z - box.z.begin) != 0) inside.push_back({i, j, k});
  });
  // A lesion may be smaller than the PET's voxels.
  if (inside.empty()) inside.push_back(nearest(to_pet(lesion.measurements.centre)));

  const auto value = [&](Index x, Index y, Index z) -> double {
    return pet.pixels(std::clamp<Index>(x, 0, shape.x - 1), std::clamp<Index>(y, 0, shape.y - 1),
                      std::clamp<Index>(z, 0, shape.z - 1));
  };
  const std::map<Voxel, double> shares = sphere(pet.pixels.spacing_mm);
  Uptake uptake{-HUGE_VAL, -HUGE_VAL, 0};
  for (const auto& [x, y, z] : inside) {
    uptake.max = std::max(uptake.max, value(x, y, z));
    uptake.mean += value(x, y, z) / static_cast<double>(inside.size());
    double mean = 0;
    for (const auto& [step, share] : shares) mean += share * value(x + step[0], y + step[1], z + step[2]);
    uptake.peak = std::max(uptake.peak, mean);
  }
  if (shape.z == 1) uptake.peak = NAN;
  return uptake;
}

}  // namespace biokern::tumor
