#include "gel/blemishes.hpp"

#include "core/host_copy.hpp"

namespace biokern::gel {
namespace {

/// The top of even a small spot has more pixels than this.
constexpr std::size_t kMostHot = 12;

/// Whether `value` lies further outside `others` than twice its width.
bool is_far_from(Span others, float value) {
  const float range = others.high - others.low;
  return value > others.high + 2 * range || value < others.low - 2 * range;
}

/// How many lines to leave out, from the first or the last along `axis`.
Index margin_of(Context& context, ImageView<const float> image, Box box, Range Box::* axis, bool from_end) {
  const Range all = box.*axis;
  Image<float> copy;
  std::optional<float> blank;
  for (Index depth = 0; depth + 16 < all.size(); ++depth) {
    const Index line = from_end ? all.end - 1 - depth : all.begin + depth;
    box.*axis = {line, line + 1};
    const ImageView<const float> pixels = on_host(context, image.crop(box), copy);
    if (!blank) blank = pixels(0, 0);
    Index others = 0;
    Index count = 0;
    // An ordinary scan shows that it has no margin within a few pixels.
    for (; count < pixels.shape.size() && (depth > 0 || others == 0); ++count)
      others += pixels(count % pixels.shape.x, count / pixels.shape.x) != *blank ? 1 : 0;
    if (others > 0) return 4 * others > count ? depth : 0;
  }
  return 0;
}

}  // namespace

Box within_margins(Context& context, ImageView<const float> image) {
  Box box = Box::whole(image.shape);
  for (Range Box::* axis : {&Box::y, &Box::x}) {
    (box.*axis).begin += margin_of(context, image, box, axis, false);
    (box.*axis).end -= margin_of(context, image, box, axis, true);
  }
  return box;
}

bool may_have_hot_pixels(const std::vector<Span>& rows) {
  if (rows.size() < kMostHot) return true;
  std::array<Span, kMostHot> highest{};
  std::array<Span, kMostHot> lowest{};
  std::ranges::partial_sort_copy(rows, highest, std::greater(), &Span::high, &Span::high);
  std::ranges::partial_sort_copy(rows, lowest, {}, &Span::low, &Span::low);
  // The other pixels span at least this.
  const Span others{lowest.back().low, highest.back().high};
  return is_far_from(others, highest[0].high) || is_far_from(others, lowest[0].low);
}

std::vector<Index> mend_hot_pixels(Image<float>& image) {
  std::array<float, kMostHot> highest{};
  std::array<float, kMostHot> lowest{};
  if (image.size() < 1024) return {};
  std::ranges::partial_sort_copy(image, highest, std::greater());
  std::ranges::partial_sort_copy(image, lowest);
  const auto is_hot = [&](float value) { return is_far_from({lowest.back(), highest.back()}, value); };
  if (highest.back() == lowest.back() || (!is_hot(highest[0]) && !is_hot(lowest[0]))) return {};
  const Shape shape = image.shape();
  std::vector<Index> mended;
  for (Index i = 0; i < image.size(); ++i) {
    if (!is_hot(image[i])) continue;
    std::vector<float> around;
    for (Index k = 0; k < 25; ++k) {
      const float other = image(std::clamp<Index>(i % shape.x + k % 5 - 2, 0, shape.x - 1),
                                std::clamp<Index>(i / shape.x + k / 5 - 2, 0, shape.y - 1));
      if (!is_hot(other)) around.push_back(other);
    }
    std::ranges::sort(around);
    image[i] = around.empty() ? lowest.back() : around[around.size() / 2];
    mended.push_back(i);
  }
  return mended;
}

}  // namespace biokern::gel
