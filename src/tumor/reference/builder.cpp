// The graph, one voxel at a time.
#include "maxflow/neighbours.hpp"
#include "tumor/backends.hpp"

namespace biokern::tumor {
namespace {

using maxflow::for_each_node;

class ReferenceBuilder final : public Builder {
 public:
  Census survey(ImageView<const float> pixels, const std::array<Taps, 3>& taps, const Image<Hint>& hints) override {
    shape_ = pixels.shape;
    auto image = Image<float>::copy_of(pixels);
    const std::array sizes{shape_.x, shape_.y, shape_.z};
    const std::array strides{Index{1}, shape_.x, shape_.x * shape_.y};
    for (int axis = 0; axis < 3; ++axis) {
      Image<float> blurred(shape_);
      for_each_node(Box::whole(shape_), [&](Index x, Index y, Index z) {
        blurred(x, y, z) = blur_at(&image(x, y, z), strides[axis], std::array{x, y, z}[axis], sizes[axis], taps[axis]);
      });
      image = std::move(blurred);
    }

    Census census{std::ranges::min(image), std::ranges::max(image)};
    levels_ = Image<Level>(shape_);
    for_each_node(Box::whole(shape_), [&](Index x, Index y, Index z) {
      const Level level = levels_(x, y, z) = level_of(image(x, y, z), census.low, level_scale(census.low, census.high));
      ++census.counts[static_cast<int>(sample_of(hints(x, y, z))) * kLevels + level];
    });
    return census;
  }

  std::array<std::uint64_t, 3> roughness(Window window) override {
    std::array<std::uint64_t, 3> sums{};
    for (int axis = 0; axis < 3; ++axis) {
      for_each_edge(maxflow::step(6, axis), window, [&](Index, int contrast) { sums[axis] += contrast * contrast; });
    }
    return sums;
  }

  Image<Capacity> edges(maxflow::Offset offset, Window window, std::span<const Capacity> table) override {
    Image<Capacity> plane(shape_);
    for_each_edge(offset, window, [&](Index tail, int contrast) { plane[tail] = table[contrast]; });
    return plane;
  }

  Image<Capacity> terminals(const Image<Hint>& hints, const RegionTerm& term) override {
    Image<Capacity> plane(shape_);
    for_each_node(Box::whole(shape_), [&](Index x, Index y, Index z) {
      plane(x, y, z) = terminal_of(levels_(x, y, z), hints(x, y, z), x, y, z, term);
    });
    return plane;
  }

 private:
  template <class Visit>
  void for_each_edge(maxflow::Offset move, Window window, Visit visit) const {
    for_each_node(maxflow::tails(shape_, move), [&](Index x, Index y, Index z) {
      visit((z * shape_.y + y) * shape_.x + x,
            window.contrast(levels_(x, y, z), levels_(x + move.x, y + move.y, z + move.z)));
    });
  }

  Shape shape_;
  Image<Level> levels_;
};

}  // namespace

std::unique_ptr<Builder> reference::make_builder() { return std::make_unique<ReferenceBuilder>(); }

}  // namespace biokern::tumor
