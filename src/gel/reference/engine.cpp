#include "gel/reference/engine.hpp"

#include "gel/best.hpp"

namespace biokern::gel {

ops::Plane ReferenceEngine::quantise(ImageView<const float> image, const Plan& plan, Quantiser& quantiser) const {
  require_finite(image, "the image");
  const auto values = Image<float>::copy_of(image);
  const auto [low, high] = std::ranges::minmax(values);
  quantiser = quantiser_for(context, plan, {low, high}, image);
  ops::Plane raw(shape);
  std::ranges::transform(values, raw.begin(), quantiser);
  return raw;
}

Detection reference::detect_best(Context& context, ImageView<const float> image, const Plan& plan) {
  return best_with(ReferenceEngine{context, image.shape}, image, plan);
}

}  // namespace biokern::gel
