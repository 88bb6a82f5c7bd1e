#include "tumor/crop.hpp"

#include <limits>

#include "core/fail.hpp"
#include "core/host_copy.hpp"

namespace biokern::tumor {
namespace {

void require_numbers(const Image<float>& pixels, const Box& box, std::string_view what) {
  // Nearer the largest float, the blur and the range of intensities would overflow.
  const auto is_wild = [](float value) { return !(std::abs(value) < 1e37F); };
  int wild = 0;
  for (const float value : pixels) wild += is_wild(value) ? 1 : 0;
  if (wild == 0) return;
  const Shape shape = pixels.shape();
  const Index i = std::ranges::find_if(pixels, is_wild) - pixels.begin();
  refuse("{} holds {} pixels that are NaN or infinite, first at x={}, y={}, z={}", what, wild,
         box.x.begin + i % shape.x, box.y.begin + i / shape.x % shape.y, box.z.begin + i / (shape.x * shape.y));
}

Image<bool> raise_padding(Image<float>& pixels, float padding, const Box& box) {
  Image<bool> padded(pixels.shape());
  float darkest = std::numeric_limits<float>::max();
  for (Index i = 0; i < pixels.size(); ++i) {
    padded[i] = pixels[i] == padding;
    if (!padded[i]) darkest = std::min(darkest, pixels[i]);
  }
  if (darkest == std::numeric_limits<float>::max()) refuse("the box {} holds only padding; move it", to_string(box));
  std::ranges::replace(pixels, padding, darkest);
  return padded;
}

}  // namespace

Image<float> resampled(Context& context, const Scan& channel, const Scan& scan, const Box& box) {
  const Transform map = between(scan, channel);
  if (!covers(channel.pixels.shape, map(Span::of(box).middle()))) {
    refuse("a channel does not cover the box {}; it must share the image's patient coordinates", to_string(box));
  }
  const Box part = Span::of(box).moved(map).widened(0, {1, 1, 1}).voxels(channel.pixels.shape);
  const Image<float> source = host_copy(context, channel.pixels.crop(part));
  require_numbers(source, part, "a channel");
  Image<float> pixels(box.shape());
  float* next = pixels.data();
  maxflow::for_each_node(box, [&](Index x, Index y, Index z) {
    const Vector3 p = map({static_cast<double>(x), static_cast<double>(y), static_cast<double>(z)});
    *next++ = value_at(source, {p[0] - part.x.begin, p[1] - part.y.begin, p[2] - part.z.begin});
  });
  return pixels;
}

Crop::Crop(Context& context, const Scan& scan, const Box& box, const Options& options)
    : frame(options.method == Method::paper ? Frame(box.shape())
                                            : Frame::acquired(box.shape(), scan.pixels.spacing_mm, scan.placement)),
      stored(host_copy(context, scan.pixels.crop(box))) {
  require_numbers(stored, box, "the box");
  if (options.padding && std::ranges::find(stored, static_cast<float>(*options.padding)) != stored.end())
    padded = frame.turned(raise_padding(stored, static_cast<float>(*options.padding), box));
  if (std::ranges::adjacent_find(stored, std::not_equal_to{}) == stored.end())
    refuse("the box {} is blank: every pixel is {}. Move it onto the lesion", to_string(box), stored[0]);
  channels.push_back(frame.turned(stored));
  if (options.method == Method::paper) return;
  for (const Scan& channel : scan.channels) channels.push_back(frame.turned(resampled(context, channel, scan, box)));
}

}  // namespace biokern::tumor
