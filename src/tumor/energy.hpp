// The energy of one lesion, as a graph: the network's evidence or the paper's histograms, against contrast.
#pragma once

#include "biokern/tumor.hpp"
#include "tumor/backends.hpp"
#include "tumor/evidence.hpp"

namespace biokern::tumor {

class Energy {
 public:
  /// `pixels` and `hints` cover the box. `evidence` must outlive the energy, and is null for the paper's method.
  Energy(Context& context, ImageView<const float> pixels, const Image<Hint>& hints, const Evidence* evidence,
         const Options& options);

  /// With the automatic values filled in.
  [[nodiscard]] const Options& settings() const { return settings_; }

  /// On the device that built them; `hints` may differ from those learned from.
  [[nodiscard]] maxflow::Graph<Capacity> graph(const Image<Hint>& hints) const;
  [[nodiscard]] Image<Capacity> terminals(const Image<Hint>& hints) const;

 private:
  void learn(std::unique_ptr<Builder> builder, ImageView<const float> pixels, const Image<Hint>& hints);
  void learn_edges(const Census& census);

  Shape shape_;
  Vector3 spacing_;
  const Evidence* evidence_;
  Options settings_;
  std::unique_ptr<Builder> builder_;
  Window window_;
  std::vector<Capacity> by_level_;
  /// For each offset, the capacity at each contrast.
  std::vector<std::vector<Capacity>> edge_tables_;
};

}  // namespace biokern::tumor
