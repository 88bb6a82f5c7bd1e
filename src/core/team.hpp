// Contexts that work through many inputs side by side, in one process.
#pragma once

#include <optional>

#include "biokern/core/context.hpp"

namespace biokern {

/// What the automatic choice of a device knows beyond the computation at hand.
struct Team {
  /// The context's number among the others, which spreads them over the GPUs.
  std::optional<int> member;
  /// The inputs like the present one, itself included, that this context has yet to process. They share CUDA's start.
  double inputs_left = 1;
};

[[nodiscard]] constexpr int gpu_of_member(int member, int gpus) { return gpus > 0 ? member % gpus : 0; }

/// Readies `context` for the next input, and forgets the device that ran the last.
void begin_input(Context& context, Team team);

}  // namespace biokern
