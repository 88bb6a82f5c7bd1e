#include "biokern/core/image.hpp"

#include <cmath>

#include "core/fail.hpp"

namespace biokern {

void require_finite(ImageView<const float> image, std::string_view name) {
  const auto is_bad = [](float value) { return !std::isfinite(value); };
  Index count = 0;
  std::string first;
  for (Index z = 0; z < image.shape.z; ++z) {
    for (Index y = 0; y < image.shape.y; ++y) {
      const std::span row(image.row(y, z), static_cast<std::size_t>(image.shape.x));
      count += std::ranges::count_if(row, is_bad);
      if (count > 0 && first.empty()) {
        first = fmt::format("x={},y={}", std::ranges::find_if(row, is_bad) - row.begin(), y);
        if (image.shape.z > 1) first += fmt::format(",z={}", z);
      }
    }
  }
  if (count > 0) {
    refuse("{} holds {} NaN or infinite value{}, the first at {}; replace them with numbers", name, count,
           count == 1 ? "" : "s", first);
  }
}

void require_same_shape(Shape a, std::string_view a_name, Shape b, std::string_view b_name) {
  if (a != b) refuse("{} is {} but {} is {}; they must have one shape", a_name, to_string(a), b_name, to_string(b));
}

}  // namespace biokern
