// Bringing the volumes of all images to one scale.
#pragma once

#include "biokern/gel/compare.hpp"

namespace biokern::gel {

/// For the flags of `Exclusions`.
[[nodiscard]] inline bool is_set(const std::vector<bool>& flags, std::size_t i) {
  return !flags.empty() && flags.at(i);
}

/// Halfway between the middle two of an even count.
[[nodiscard]] double median(std::vector<double> values);

/// The log2 volumes of the `tested` samples, and NaN for the others.
[[nodiscard]] Matrix normalised(const std::vector<Sample>& samples, const std::vector<std::size_t>& tested,
                                const Matrix& volumes, const Exclusions& excluded, Normalisation how);

}  // namespace biokern::gel
