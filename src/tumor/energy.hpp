// The energy of one lesion: learned from its box and strokes, and given as a graph.
#pragma once

#include "biokern/tumor.hpp"
#include "tumor/backends.hpp"

namespace biokern::tumor {

/// The radius, in pixels, of a circle that stands for the box's section.
[[nodiscard]] inline double box_radius(Shape box) { return std::sqrt(static_cast<double>(box.x * box.y)) / 2; }

class Energy {
 public:
  /// `pixels` and `hints` cover the box; without `boxed`, nothing is expected of the tumour's place.
  Energy(Context& context, ImageView<const float> pixels, const Image<Hint>& hints, bool boxed, const Options& options);

  /// With the automatic values filled in.
  [[nodiscard]] const Options& settings() const { return settings_; }

  /// On the device that built them; `hints` may differ from those learned from.
  [[nodiscard]] maxflow::Graph<Capacity> graph(const Image<Hint>& hints) const;
  [[nodiscard]] Image<Capacity> terminals(const Image<Hint>& hints) const;

 private:
  void learn(std::unique_ptr<Builder> builder, ImageView<const float> pixels, const Image<Hint>& hints);
  void learn_edges(const Census& census);
  [[nodiscard]] Radii radii() const;

  Shape shape_;
  Vector3 spacing_;
  bool boxed_;
  Options settings_;
  std::array<std::vector<float>, 3> squared_radii_;
  std::unique_ptr<Builder> builder_;
  Window window_;
  std::vector<Capacity> evidence_;
  /// For each offset, the capacity at each contrast.
  std::vector<std::vector<Capacity>> edge_tables_;
};

}  // namespace biokern::tumor
