// The frames of a DICOM series in order, and the regular grid that they are put on.
#pragma once

#include "biokern/io/read.hpp"
#include "io/dicom/instance.hpp"

namespace biokern::io::dicom {

struct Slice {
  std::shared_ptr<const Instance> instance;
  const Frame* frame = nullptr;
  /// Where its first pixel lies from the first slice's: along x and y in pixels, along the normal in millimetres.
  Vector3 offset{};
};

struct Stack {
  /// By volume, then by position along the normal; without positions, in stored order.
  std::vector<Slice> slices;
  Index volumes = 1;
  Geometry geometry;
  /// The slices are shifted against each other, or unevenly spaced: they need `regrid`.
  bool sheared = false;
  bool uneven = false;
};

/// The one series among `instances`, or the one that `options.series` names. What is left out is listed in a warning.
[[nodiscard]] std::vector<Instance> choose_series(Context& context, const Path& source, std::vector<Instance> instances,
                                                  const ReadOptions& options);

/// Where the acquisitions of a series overlap, each is a volume with a grid of its own. Keeps the one that
/// `options.volume` names, and returns whether there was such a choice.
[[nodiscard]] bool choose_acquisition(const Path& source, std::vector<Instance>& series, const ReadOptions& options);

/// Refuses frames of different size or orientation, and uneven gaps unless `options.resample` allows them.
[[nodiscard]] Stack arrange(const Path& source, std::vector<Instance> series, const ReadOptions& options);

/// Gives a pullback's header its frame pitch and `motion`, as far as the file tells them.
void add_motion(const Stack& stack, Header& header);
/// Fills in what `header.polar` lists for each frame.
void add_polar_frames(const Stack& stack, Header& header);

/// The decoded slices of `stack`, interpolated linearly onto an orthogonal, evenly spaced grid that holds them all.
[[nodiscard]] Array regrid(Context& context, const Array& decoded, const Stack& stack, const ReadOptions& options);

}  // namespace biokern::io::dicom
