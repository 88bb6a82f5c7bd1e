// An engine: the arrays, filters and loops that the detector is written over. This one is serial and plain.
#pragma once

#include "gel/backends.hpp"
#include "gel/blobs.hpp"
#include "gel/fit.hpp"
#include "ops/planes.hpp"
#include "ops/scale_space.hpp"

namespace biokern::gel {

struct ReferenceEngine {
  template <class T>
  using Array = Image<T>;

  Context& context;
  /// Of every plane.
  Shape shape;

  [[nodiscard]] ops::Plane quantise(ImageView<const float> image, const Plan& plan, Quantiser& quantiser) const;
  static ops::Plane median(const ops::Plane& image) { return ops::reference::median3x3(image); }
  static ops::Plane median_and_blur(const ops::Plane& image, const ops::Taps& taps) {
    return ops::reference::blur(median(image), taps);
  }
  static Image<float> blur(const ops::Plane& image, std::span<const float> taps) {
    return ops::reference::blur(image, taps);
  }
  static ops::Plane extreme(const ops::Plane& image, Index radius, ops::Extreme which) {
    return ops::reference::square_extreme(image, radius, which);
  }
  [[nodiscard]] Image<ops::Claim> nearest_sites(const std::vector<std::uint32_t>& sites) const {
    return ops::reference::nearest_sites(shape, sites);
  }
  static void watershed(const ops::Plane& relief, Image<std::int32_t>& labels) {
    ops::reference::watershed(relief, labels);
  }
  [[nodiscard]] Image<float> binned(const ops::Plane& image, Index factor) const {
    return ops::binned(context, image, factor);
  }
  /// `find_blobs` of the image binned by `factor`.
  [[nodiscard]] std::vector<Blob> blobs(const ops::Plane& image, Index factor) const {
    return find_blobs(context, binned(image, factor), static_cast<double>(factor));
  }

  /// Uninitialised.
  template <class T>
  [[nodiscard]] Image<T> plane(Index more_rows = 0) const {
    return {context, {shape.x, shape.y + more_rows}};
  }
  template <class T>
  static std::vector<T> array(Index count) {
    return std::vector<T>(count);
  }
  template <class T>
  static std::vector<T> upload(std::vector<T> values) {
    return values;
  }
  template <class T>
  static std::vector<T> download(const std::vector<T>& values) {
    return values;
  }
  /// The labels as a result for an input in `memory`.
  static Image<std::int32_t> finish(Image<std::int32_t> labels, Memory /*memory*/) { return labels; }

  /// Calls `body(i)` from `begin` to `end`, in any order.
  template <class Body>
  void each(Index begin, Index end, const Body& body) const {
    context.check_cancelled();
    for (Index i = begin; i < end; ++i) body(i);
  }
  /// Calls `body(i, x, y)` for the pixels that pass `gate`, a test without branches that most of them fail.
  template <class Gate, class Body>
  void each_where(const Gate& gate, const Body& body) const {
    each(0, shape.size(), [&](std::uint32_t i) {
      if (gate(i)) body(i, static_cast<int>(i % shape.x), static_cast<int>(i / shape.x));
    });
  }
  /// Takes `step` for each spot below `count`.
  template <class Step>
  void sweep(Index count, const Step& step) const {
    each(0, count, [&](Index spot) { step(spot, HostTeam()); });
  }
  /// `make(i)` for each i below `count`, on the host.
  template <class T, class Make>
  [[nodiscard]] std::vector<T> list(Index count, const Make& make) const {
    std::vector<T> values(count);
    each(0, count, [&](Index i) { values[i] = make(i); });
    return values;
  }
  /// For each spot below `count`, the total of `make(spot, part, parts)` over the parts that the engine cuts it into.
  template <class Make>
  [[nodiscard]] std::vector<Sums> totals(Index count, const Make& make) const {
    return list<Sums>(count, [&](Index spot) { return make(spot, 0, 1); });
  }
  /// The pixels that pass `gate` and then `test`, with their `heights`, in raster order, on the host.
  template <class Gate, class Test>
  [[nodiscard]] std::vector<Candidate> collect(const Gate& gate, const Test& test, const Level* heights) const {
    std::vector<Candidate> found;
    for (std::uint32_t i = 0; i < shape.size(); ++i) {
      if (gate(i) && test(i)) found.push_back({i, heights[i]});
    }
    return found;
  }
};

}  // namespace biokern::gel
