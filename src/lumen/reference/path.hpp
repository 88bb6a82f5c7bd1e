// The cheapest closed path through a polar cost image, by the paper's recurrence.
#pragma once

#include <span>

#include "core/function_ref.hpp"
#include "lumen/formulas.hpp"

namespace biokern::lumen {

/// Fills `rows` rows of path costs from `first_ray` on; a `start` of 0 or more is the only radius of the first.
using ForwardPass = FunctionRef<void(int first_ray, int rows, int start)>;

/// Rows of path costs that a search over `rays` rays needs.
[[nodiscard]] constexpr int path_rows(int rays) { return rays + 2 * (rays / 4); }

/// Finds one radius for each ray of `path`, with `forward` filling `totals`.
///
/// A first pass adds a quarter turn at both ends. If its middle does not close, a second one starts and ends where the
/// first crossed the ray furthest from its ends.
void closed_path(const Rules& rules, ImageView<const Cost> totals, ForwardPass forward, std::span<int> path);

/// E(i, j) = e(i, j) + min E(i - 1, j - m ... j + m), less the minimum of the row before, up to kCostCap.
void reference_forward(const Rules& rules, ImageView<const Cost> costs, ImageView<Cost> totals, int first_ray, int rows,
                       int start);

}  // namespace biokern::lumen
