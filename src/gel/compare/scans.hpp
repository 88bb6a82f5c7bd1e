// The images of a study, of which only what was learnt about each stays in memory.
#pragma once

#include "gel/compare/pattern.hpp"

namespace biokern::gel {

/// For a warning, which is stored with the result: the folders of a path often bear a patient's name.
[[nodiscard]] inline std::string short_name(const Sample& sample) {
  return sample.name.substr(sample.name.rfind('/') + 1);
}

/// What one look at an image showed. Values are in its own units, with its spots bright.
struct Scan {
  Shape shape;
  Polarity polarity = Polarity::automatic;
  float spot_sigma = 0;
  /// Of a sample of the gel's pixels: the median, the 99th percentile above it, and the noise.
  float level = 0;
  float range = 0;
  float noise = 0;
  /// Margins and all else that is not gel.
  std::vector<Box> left_out;
  /// Hot pixels and dust, each with the value that it gets before the spots are made bright.
  std::vector<std::pair<Index, float>> blemishes;
  /// Of the stored pixels.
  std::size_t hash = 0;
  std::optional<Pattern> sketch;
};

class Scans {
 public:
  /// Reads each image once. The region of `options` is that of the first.
  Scans(Context& context, const std::vector<Sample>& samples, const std::function<Image<float>(Index)>& load,
        const Options& options);

  [[nodiscard]] const Scan& operator[](Index i) const { return scans_[i]; }
  /// Reads an image again, mends it, and makes its spots bright.
  [[nodiscard]] Image<float> values(Index i) const;
  /// The same, with NaN where it is not gel.
  [[nodiscard]] Image<float> gel(Index i) const;
  /// Whether the detector finds next to no spots on it.
  [[nodiscard]] bool is_blank(Index i) const;

 private:
  /// Pixels that may be changed, as optical densities if the options say so.
  [[nodiscard]] Image<float> own(Image<float> stored) const;
  [[nodiscard]] Scan look_at(Index i, const Sample& sample, Options options) const;

  Context& context_;
  const std::function<Image<float>(Index)>& load_;
  std::optional<float> white_;
  std::vector<Scan> scans_;
};

}  // namespace biokern::gel
