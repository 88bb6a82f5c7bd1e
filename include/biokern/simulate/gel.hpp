// A simulated 2-D gel with known spots.
#pragma once

#include "biokern/core.hpp"

namespace biokern::simulate {

struct GelOptions {
  /// Pixels along each side.
  Index size = 1024;
  /// How many spots; when empty, 2,000 to each 2048x2048 pixels.
  std::optional<Index> spots;
  /// The standard deviation of a typical spot, in pixels.
  double spot_sigma = 5;
  /// The standard deviation of the noise, in counts.
  double noise = 60;
  /// Add streaks and dust.
  bool artefacts = true;
  std::int64_t seed = 1;
};

[[nodiscard]] OptionList describe(GelOptions& options);

/// A Gaussian spot.
struct GelSpot {
  double x = 0;
  double y = 0;
  double sigma_x = 0;
  double sigma_y = 0;
  double height = 0;

  [[nodiscard]] double volume() const;
};

struct Gel {
  /// Whole 16-bit counts: dark spots on a bright, uneven ground.
  Image<float> image;
  /// Fewer than asked for if no more fit. About one in five has a close partner.
  std::vector<GelSpot> spots;
};

[[nodiscard]] Gel gel(const GelOptions& options = {});

/// Two groups of gels with the same spots.
struct GelStudy {
  /// Where the spots lie on the first gel, at their usual heights.
  std::vector<GelSpot> spots;
  /// Of each spot, in the second group against the first: 1 or -1 for one spot in ten, else 0.
  std::vector<double> log2_fold_changes;
  /// The first group's, then the second's. All but the first are bent and shifted.
  std::vector<Image<float>> images;
};

/// Each spot varies by 20% between replicates, and each gel's load by 15%.
[[nodiscard]] GelStudy gel_study(const GelOptions& options, int replicates);

/// The columns of truth.csv.
[[nodiscard]] Table to_table(const std::vector<GelSpot>& spots);
[[nodiscard]] Table to_table(const GelStudy& study);

/// How many of `truth` have a centre of their own among `found` (x, y), within their smaller sigma or 3 pixels.
[[nodiscard]] Index count_found(const std::vector<GelSpot>& truth, std::vector<std::array<double, 2>> found);

}  // namespace biokern::simulate
