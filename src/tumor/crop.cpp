#include "tumor/crop.hpp"

#include <atomic>
#include <limits>

#include "core/fail.hpp"
#include "core/host_copy.hpp"
#include "core/parallel.hpp"
#include "tumor/network.hpp"

namespace biokern::tumor {
namespace {

/// Copies `box` of `image` to the host.
Image<float> checked_copy(Context& context, ImageView<const float> image, const Box& box, std::string_view what,
                          Memory memory = Memory::host) {
  // Nearer the largest float, the blur and the range of intensities would overflow.
  const auto is_wild = [](float value) { return !(std::abs(value) < 1e37F); };
  const ImageView<const float> source = image.crop(box);
  const bool is_resident = image.memory == Memory::device;
  Image<float> pixels = is_resident ? host_copy(context, source) : Image<float>(context, source.shape, memory);
  pixels.spacing_mm = source.spacing_mm;
  const Shape shape = pixels.shape();
  std::atomic<Index> wild = 0;
  parallel_for(context, shape.y * shape.z, (1 << 16) / shape.x + 1, [&](Range rows) {
    int count = 0;
    for (Index number = rows.begin; number < rows.end; ++number) {
      float* row = pixels.row(number);
      if (!is_resident) std::copy_n(source.row(number % shape.y, number / shape.y), shape.x, row);
      for (const float value : std::span(row, shape.x)) count += is_wild(value) ? 1 : 0;
    }
    wild += count;
  });
  if (wild == 0) return pixels;
  const Index i = std::ranges::find_if(pixels, is_wild) - pixels.begin();
  refuse("{} holds {} pixels that are NaN or infinite, first at x={}, y={}, z={}", what, wild.load(),
         box.x.begin + i % shape.x, box.y.begin + i / shape.x % shape.y, box.z.begin + i / (shape.x * shape.y));
}

/// The GPU reads a box once for each look and once for the cut, and pinned pixels reach it soonest.
Memory memory_for(Context& context, Shape box, const Options& options) {
  constexpr Index kMostPinned = 1 << 24;
  const bool pays = options.method == Method::best && box.size() <= kMostPinned &&
                    choose_backend(context, network(box.z > 1).work(1)) == Backend::cuda;
  return pays ? Memory::pinned : Memory::host;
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
  const Image<float> source = checked_copy(context, channel.pixels, part, "a channel");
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
      stored(checked_copy(context, scan.pixels, box, "the box", memory_for(context, frame.shape(), options))) {
  if (options.padding && std::ranges::find(stored, static_cast<float>(*options.padding)) != stored.end())
    padded = frame.turned(context, raise_padding(stored, static_cast<float>(*options.padding), box));
  if (std::ranges::adjacent_find(stored, std::not_equal_to{}) == stored.end())
    refuse("the box {} is blank: every pixel is {}. Move it onto the lesion", to_string(box), stored[0]);
  channels.push_back(frame.turned(context, stored));
  if (options.method == Method::paper) return;
  for (const Scan& channel : scan.channels)
    channels.push_back(frame.turned(context, resampled(context, channel, scan, box)));
}

}  // namespace biokern::tumor
