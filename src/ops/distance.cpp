// One pass along each axis; a line's result is the lower envelope of a parabola for each of its finite values.
#include "ops/distance.hpp"

#include <limits>

namespace biokern::ops {
namespace {

constexpr float kFar = std::numeric_limits<float>::infinity();

struct Parabola {
  double position;
  double height;
  /// Where it becomes the lowest.
  double start;
};

void transform_line(float* line, Index size, Index stride, double spacing, std::vector<Parabola>& envelope) {
  envelope.clear();
  for (Index i = 0; i < size; ++i) {
    if (line[i * stride] == kFar) continue;
    Parabola next{i * spacing, line[i * stride], -kFar};
    for (; !envelope.empty(); envelope.pop_back()) {
      const Parabola& last = envelope.back();
      next.start = (next.position + last.position + (next.height - last.height) / (next.position - last.position)) / 2;
      if (next.start > last.start) break;
    }
    envelope.push_back(next);
  }
  std::size_t k = 0;
  for (Index i = 0; i < size && !envelope.empty(); ++i) {
    while (k + 1 < envelope.size() && envelope[k + 1].start < i * spacing) ++k;
    const double apart = i * spacing - envelope[k].position;
    line[i * stride] = static_cast<float>(apart * apart + envelope[k].height);
  }
}

}  // namespace

Image<float> squared_distances(const Image<std::uint8_t>& targets, const Vector3& spacing) {
  const Shape shape = targets.shape();
  Image<float> squared(shape);
  std::ranges::transform(targets, squared.begin(), [](std::uint8_t target) { return target != 0 ? 0 : kFar; });
  std::vector<Parabola> envelope;
  Index stride = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const Index size = std::array{shape.x, shape.y, shape.z}[axis];
    for (Index line = 0; line < shape.size() / size; ++line) {
      transform_line(&squared[line / stride * stride * size + line % stride], size, stride, spacing[axis], envelope);
    }
    stride *= size;
  }
  return squared;
}

}  // namespace biokern::ops
