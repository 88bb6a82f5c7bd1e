// The images of a study, of which only what was learnt about each stays in memory.
#pragma once

#include "gel/compare/backends.hpp"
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
  Levels levels;
  /// Margins and all else that is not gel.
  std::vector<Box> left_out;
  /// Hot pixels and dust.
  std::vector<Blemish> blemishes;
  /// Of the stored pixels.
  std::size_t hash = 0;
  std::optional<Pattern> sketch;
};

class Scans {
 public:
  /// Reads each image once. The region of `options` is that of the first. The images that it gives are in `memory`.
  Scans(Context& context, const std::vector<Sample>& samples, const std::function<Image<float>(Index)>& load,
        const Options& options, Memory memory);

  [[nodiscard]] const Scan& operator[](Index i) const { return scans_[i]; }
  /// Reads an image again, mends it, and makes its spots bright.
  [[nodiscard]] Image<float> values(Index i) const { return read(i, {}); }
  /// The same, with NaN where it is not gel.
  [[nodiscard]] Image<float> gel(Index i) const { return read(i, scans_[i].left_out); }
  /// Whether the detector finds next to no spots on it.
  [[nodiscard]] bool is_blank(Index i) const;

 private:
  [[nodiscard]] Image<float> read(Index i, const std::vector<Box>& blanks) const;
  [[nodiscard]] Scan look_at(Index i, const Sample& sample, Options options) const;

  Context& context_;
  const std::function<Image<float>(Index)>& load_;
  std::optional<float> white_;
  Memory memory_;
  std::vector<Scan> scans_;
};

}  // namespace biokern::gel
