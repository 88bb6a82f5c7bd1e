// Pictures and the report of a tumour segmentation. Everything shown must be in host memory.
#pragma once

#include "biokern/tumor.hpp"
#include "report/page.hpp"

namespace biokern::report {

struct TumorScene {
  ImageView<const float> image;
  /// Outlined in orange and in green; either may be empty.
  ImageView<const std::uint8_t> mask;
  ImageView<const std::uint8_t> truth;
  bool white_is_zero = false;
};

/// Slice `z` around the prompt's box, with its strokes, in a square of `size` pixels.
[[nodiscard]] Picture slice_view(const TumorScene& scene, const tumor::Prompt& prompt, Index z, Index size);

void add_agreement(Page& page, const tumor::Agreement& agreement);

/// From the columns of response.csv.
void add_response(Page& page, const Table& response);

/// Adds the measurements in `table` and each lesion's three orthogonal views to `page`, and returns the views as one
/// picture.
[[nodiscard]] Picture add_tumors(Context& context, Page& page, const TumorScene& scene,
                                 std::span<const tumor::Prompt> prompts, const tumor::Result& result,
                                 const Table& table);

}  // namespace biokern::report
