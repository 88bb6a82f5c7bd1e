#include "io/gel/brightness.hpp"

#include <cmath>

#include "core/parallel.hpp"

namespace biokern::io {

Image<float> to_brightness(Context& context, const Array& array) {
  if (array.channels != 3) return to_grey(context, array);
  const Array floats = to_scalar(context, array, Scalar::f32);
  Image<float> grey = to_grey(context, floats);
  const std::span<const float> colours = floats.values<float>();
  parallel_for(context, grey.size(), Index{1} << 16, [&](Range part) {
    for (Index i = part.begin; i < part.end; ++i) {
      // Signed, and relative to green, so that a grey pixel keeps its value exactly.
      const auto light = [&](Index channel) {
        return colours[3 * i + channel] * std::abs(double{colours[3 * i + channel]});
      };
      const double sum = light(1) + 0.299 * (light(0) - light(1)) + 0.114 * (light(2) - light(1));
      grey[i] = static_cast<float>(std::copysign(std::sqrt(std::abs(sum)), sum));
    }
  });
  return grey;
}

}  // namespace biokern::io
