// The back ends of strain: each makes a tracker for frames of one shape, which keeps its memory from pair to pair.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "biokern/strain.hpp"
#include "core/dispatch.hpp"
#include "strain/fields.hpp"

namespace biokern::strain {

/// Checked options, in samples and lines.
struct Plan {
  Options settings;
  Spacing spacing_mm;
  Cell frame;
  Nodes nodes;

  /// Throws InvalidInput.
  Plan(Shape shape, Spacing spacing, const Options& options);

  [[nodiscard]] Work work(Memory input) const;
  [[nodiscard]] Differentiate differentiate(Outcome* outcomes) const;
};

struct Tracked {
  /// In host memory, until the tracker's next call.
  std::span<const Outcome> outcomes;
  Cell search;
  /// The tissue seems to have moved further than that.
  bool exceeds_search = false;
};

class Tracker {
 public:
  Tracker() = default;
  Tracker(const Tracker&) = delete;
  Tracker& operator=(const Tracker&) = delete;
  virtual ~Tracker() = default;

  /// Keeps a copy of `frame` in slot 0 or 1. Throws InvalidInput, naming it `name`, unless it looks like RF.
  virtual void load(int slot, ImageView<const float> frame, std::string_view name) = 0;
  /// From the frame in slot `pre` to the other.
  virtual Tracked run(int pre) = 0;
};

namespace reference {
[[nodiscard]] std::unique_ptr<Tracker> make_tracker(Context& context, const Plan& plan);
}

namespace cpu {
[[nodiscard]] std::unique_ptr<Tracker> make_tracker(Context& context, const Plan& plan);
}

namespace gpu {
[[nodiscard]] std::unique_ptr<Tracker> make_tracker(cuda::Gpu& gpu, const Plan& plan);
}

/// Calls `use` with a new tracker on the back end that suits `work`.
template <class Use>
auto with_tracker(Context& context, const Plan& plan, Work work, Use use) {
  return dispatch(
      context, work, [&] { return use(reference::make_tracker(context, plan)); },
      [&] { return use(cpu::make_tracker(context, plan)); },
      [&](auto& gpu) { return use(gpu::make_tracker(gpu, plan)); });
}

/// The samples in one period of the carrier. Throws InvalidInput, or warns, if `frame` is not RF.
[[nodiscard]] double carrier_period(Context& context, const FrameStatistics& statistics, ImageView<const float> frame,
                                    std::string_view name);

/// A result with its fields allocated and zero.
[[nodiscard]] Result blank_result(const Plan& plan);
/// Fills a `blank_result`. Returns false, with no node valid, if the frames seem unrelated.
bool summarise(const Tracked& tracked, Result& result);
/// As `summarise`, with warnings about a poor pair.
void summarise_and_warn(Context& context, const Tracked& tracked, Result& result);

}  // namespace biokern::strain
