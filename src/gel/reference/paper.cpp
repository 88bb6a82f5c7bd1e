// The paper's steps in order.
#include "gel/mask.hpp"
#include "gel/reference/engine.hpp"
#include "ops/planes.hpp"

namespace biokern::gel {

Detection reference::detect_paper(Context& context, ImageView<const float> image, const Plan& plan) {
  using namespace ops::reference;
  using ops::Extreme;
  using ops::Plane;
  const Shape shape = image.shape;
  Detection detection;
  const Plane raw = ReferenceEngine{context, shape}.quantise(image, plan, detection.quantiser);

  // 1 to 3: median, Gaussian, top-hat.
  const Plane smooth = blur(median3x3(raw), plan.taps);
  const Plane ground =
      square_extreme(square_extreme(smooth, plan.ground_radius, Extreme::least), plan.ground_radius, Extreme::greatest);
  Plane top_hat(shape);
  std::ranges::transform(smooth, ground, top_hat.begin(), std::minus());
  context.progress("detecting spots", 0.4);

  // 4: inner markers.
  detection.floor = find_floor(plan, sample_of(top_hat));
  const Plane greatest = square_extreme(top_hat, plan.peak_radius, Extreme::greatest);
  std::vector<Candidate> candidates;
  for (std::uint32_t i = 0; i < shape.size(); ++i) {
    if (top_hat[i] == greatest[i] && top_hat[i] > detection.floor.threshold) candidates.push_back({i, top_hat[i]});
  }
  const std::vector<std::uint32_t> markers = choose_markers(plan, shape, candidates);

  // 5 to 7: outer markers and the watershed. Its basins have no holes to fill.
  const Image<ops::Claim> claims = nearest_sites(shape, markers);
  Image<std::int32_t>& labels = detection.labels = Image<std::int32_t>(shape);
  for (int y = 0; y < shape.y; ++y) {
    for (int x = 0; x < shape.x; ++x) labels(x, y) = seed_label(claims.data(), markers.data(), shape.x, shape.y, x, y);
  }
  watershed(sobel(top_hat), labels);
  context.progress("detecting spots", 0.9);

  // 8 and 9: splitting by shape.
  std::vector<std::vector<std::uint32_t>> basins(markers.size());
  for (std::uint32_t i = 0; i < shape.size(); ++i) {
    if (labels[i] > 0) basins[labels[i] - 1].push_back(i);
  }
  Mask mask;
  std::vector<int> parts;
  for (const std::vector<std::uint32_t>& pixels : basins) {
    mask.assign(pixels, shape.x);
    const auto first = static_cast<int>(detection.sums.size());
    detection.sums.resize(first + split_reference(mask, parts));
    for (std::size_t i = 0; i < pixels.size(); ++i) {
      const std::uint32_t pixel = pixels[i];
      labels[pixel] = first + parts[i] + 1;
      detection.sums[first + parts[i]].add(pixel % shape.x, pixel / shape.x, raw[pixel], ground[pixel], top_hat[pixel]);
    }
  }
  return detection;
}

}  // namespace biokern::gel
