// Following lesions from scan to scan, and the target-lesion response of RECIST 1.1 (Eisenhauer et al., 2009).
#pragma once

#include "tumor/registration.hpp"

namespace biokern::tumor {

struct Target {
  /// A lymph node, whose size is its short axis.
  bool is_node = false;
  /// At the first scan, and at the latest.
  double first_mm = 0;
  double first_volume_mm3 = 0;
  double size_mm = 0;
  /// In the latest scan's voxels. If the lesion has gone, where it was.
  Span bounds;
  /// It was outlined on one slice only.
  bool is_flat = false;
  Thumbnail surroundings;
};

/// What a follow-up needs to know of the scans before it.
struct History {
  /// Of the latest scan.
  Transform to_patient;
  Thumbnail overview;
  std::vector<Target> targets;
  /// The least sum of sizes so far.
  double nadir_mm = 0;
};

[[nodiscard]] double size_of(const Lesion& lesion, bool is_node);

/// Of a scan in host memory, after the `earlier` ones if there are any. `nodes` has an entry for each lesion.
[[nodiscard]] History history_of(Context& context, const Scan& scan, std::span<const Lesion> lesions,
                                 const std::vector<bool>& nodes, const History* earlier);

/// A box for each target on a later scan in host memory. Throws InvalidInput if the scans cannot be registered, or a
/// target lies outside.
[[nodiscard]] std::vector<Prompt> carry_over(Context& context, const History& history, const Scan& scan,
                                             const Options& options);

struct Size {
  double first_mm = 0;
  double previous_mm = 0;
  double now_mm = 0;
  bool is_node = false;
};

/// "CR", "PR", "SD" or "PD". A lesion that has gone has the size 0.
[[nodiscard]] std::string recist_category(std::span<const Size> sizes, double nadir_mm);

/// The columns of response.csv. Warns of lesions that RECIST would not take as targets.
[[nodiscard]] Table response(Context& context, const History& history, std::span<const Lesion> lesions,
                             const std::vector<bool>& nodes);

}  // namespace biokern::tumor
