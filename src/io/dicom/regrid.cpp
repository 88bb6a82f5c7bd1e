// Correcting gantry tilt and uneven gaps.
#include <numbers>

#include "core/parallel.hpp"
#include "io/dicom/stack.hpp"
#include "io/formats.hpp"
#include "io/vector3.hpp"

namespace biokern::io::dicom {
namespace {

/// A weighted mean that leaves out padding and whatever lies outside the slices.
class Mean {
 public:
  explicit Mean(std::optional<double> padding) : padding_(padding) {}

  void add_bilinear(ImageView<const float> slice, double x, double y, double weight) {
    const double left = std::floor(x);
    const double top = std::floor(y);
    for (int corner = 0; corner < 4; ++corner) {
      const Index column = static_cast<Index>(left) + corner % 2;
      const Index row = static_cast<Index>(top) + corner / 2;
      if (column < 0 || row < 0 || column >= slice.shape.x || row >= slice.shape.y || slice(column, row) == padding_)
        continue;
      const double share =
          weight * (1 - std::abs(x - static_cast<double>(column))) * (1 - std::abs(y - static_cast<double>(row)));
      sum_ += share * slice(column, row);
      weight_ += share;
    }
  }

  [[nodiscard]] float value(float outside) const {
    return weight_ < 0.5 ? outside : static_cast<float>(sum_ / weight_);
  }

 private:
  std::optional<double> padding_;
  double sum_ = 0;
  double weight_ = 0;
};

/// The whole pixels that cover every slice along `axis`, counted from the first slice's first pixel.
Range covered(const Stack& stack, int axis, Index size) {
  const auto [low, high] =
      std::ranges::minmax(stack.slices, {}, [&](const Slice& slice) { return slice.offset.at(axis); });
  return {std::llround(low.offset.at(axis)), size + std::llround(high.offset.at(axis))};
}

void report(Context& context, const Header& result, const Stack& stack) {
  const Spacing& spacing = result.geometry.spacing_mm;
  const Vector3& last = stack.slices.back().offset;
  const double shift_mm = std::hypot(last[0] * spacing.x.value_or(0), last[1] * spacing.y.value_or(0));
  if (stack.sheared) {
    context.warn(
        {"gantry_tilt", "",
         say("{}: a gantry tilt of {:.1f} degrees was corrected; indices and masks are on the corrected grid of {}",
             result.source.string(), std::atan2(shift_mm, last[2]) * 180 / std::numbers::pi,
             to_string(result.extent()))});
  }
  if (stack.uneven) {
    context.warn({"slices_interpolated", "resample",
                  say("{}: uneven slices were interpolated to {} slices, {:.4g} mm apart", result.source.string(),
                      result.extent().z, *spacing.z)});
  }
}

}  // namespace

Array regrid(Context& context, const Array& decoded, const Stack& stack, const ReadOptions& options) {
  if (decoded.channels > 1 || stack.volumes > 1) {
    refuse_file(decoded.source,
                "tilted or uneven slices can be corrected only in one grey volume; export it without tilt");
  }
  const Image<float> source = to_grey(context, decoded);
  const Range columns = covered(stack, 0, source.shape().x);
  const Range rows = covered(stack, 1, source.shape().y);
  const double step_mm = *stack.geometry.spacing_mm.z;
  const Index depth =
      stack.uneven ? static_cast<Index>(stack.slices.back().offset[2] / step_mm + 0.01) + 1 : source.shape().z;

  Header header = decoded;
  header.scalar = Scalar::f32;
  header.shape = {depth, rows.size(), columns.size()};
  const auto padding = static_cast<float>(decoded.padding ? *decoded.padding : std::ranges::min(source));
  if (stack.sheared) header.padding = padding;
  Vector3& origin = header.geometry.placement->origin_mm;
  origin = origin + static_cast<double>(columns.begin) * step_along(header.geometry, 0) +
           static_cast<double>(rows.begin) * step_along(header.geometry, 1);
  const Array result = allocate_array(context, header, options);
  Image<float> target = result.image<float>();
  parallel_tasks(context, depth, [&](Index z, int /*worker*/) {
    Index below = z;
    double above_share = 0;
    if (stack.uneven) {
      const double place = static_cast<double>(z) * step_mm;
      const auto next = std::upper_bound(stack.slices.begin() + 1, stack.slices.end() - 1, place,
                                         [](double value, const Slice& slice) { return value < slice.offset[2]; });
      below = next - stack.slices.begin() - 1;
      above_share = std::min(1.0, (place - next[-1].offset[2]) / (next->offset[2] - next[-1].offset[2]));
    }
    for (Index y = 0; y < rows.size(); ++y) {
      for (Index x = 0; x < columns.size(); ++x) {
        Mean mean(decoded.padding);
        for (Index side = 0; side < (above_share > 0 ? 2 : 1); ++side) {
          const Vector3& offset = stack.slices[below + side].offset;
          mean.add_bilinear(source.view().slice(below + side), static_cast<double>(columns.begin + x) - offset[0],
                            static_cast<double>(rows.begin + y) - offset[1], side == 0 ? 1 - above_share : above_share);
        }
        target(x, y, z) = mean.value(padding);
      }
    }
  });
  report(context, result, stack);
  return result;
}

}  // namespace biokern::io::dicom
