// The reference engine with SIMD filters and threaded loops in place of its own.
#pragma once

#include <bit>
#include <cstring>

#include "gel/reference/engine.hpp"
#include "ops/cpu/rows.hpp"

namespace biokern::gel {

struct CpuEngine : ReferenceEngine {
  CpuEngine(Context& owner, Shape extent) : ReferenceEngine{owner, extent} {}

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): engines are chosen at compile time.
  [[nodiscard]] ops::Plane quantise(ImageView<const float> image, const Plan& plan, Quantiser& quantiser) const;
  [[nodiscard]] ops::Plane median(const ops::Plane& image) const { return ops::cpu::median3x3(context, image); }
  [[nodiscard]] ops::Plane median_and_blur(const ops::Plane& image, const ops::Taps& taps) const {
    return ops::cpu::blur(context, median(image), taps);
  }
  [[nodiscard]] Image<float> blur(const ops::Plane& image, std::span<const float> taps) const {
    return ops::cpu::blur(context, image, taps);
  }
  [[nodiscard]] ops::Plane extreme(const ops::Plane& image, Index radius, ops::Extreme which) const {
    return ops::cpu::square_extreme(context, image, radius, which);
  }
  [[nodiscard]] Image<ops::Claim> nearest_sites(const std::vector<std::uint32_t>& sites) const {
    return ops::cpu::nearest_sites(context, shape, sites);
  }
  static void watershed(const ops::Plane& relief, Image<std::int32_t>& labels) { ops::cpu::watershed(relief, labels); }

  template <class Body>
  void each(Index begin, Index end, const Body& body) const {
    parallel_for(context, end - begin, Index{1} << 16, [&](Range part) {
      const Body own = body;  // A local copy's captures stay in registers, so that the loop can be vectorised.
      for (Index i = begin + part.begin, last = begin + part.end; i < last; ++i) own(i);
    });
  }
  void sweep(Index count, const ShapeStep& step) const;
  void sweep(Index count, const HeightStep& step) const;
  template <class T, class Make>
  [[nodiscard]] std::vector<T> list(Index count, const Make& make) const {
    std::vector<T> values(count);
    parallel_for(context, count, 64, [&](Range part) {
      for (Index i = part.begin; i < part.end; ++i) values[i] = make(i);
    });
    return values;
  }
  template <class Gate, class Body>
  void each_where(const Gate& gate, const Body& body) const {
    ops::cpu::for_rows(context, shape, [&](Range rows) { scan(rows, gate, body); });
  }
  template <class Make>
  [[nodiscard]] std::vector<Sums> totals(Index count, const Make& make) const {
    return list<Sums>(count, [&](Index spot) { return make(spot, 0, 1); });
  }
  template <class Gate, class Test>
  [[nodiscard]] std::vector<Candidate> collect(const Gate& gate, const Test& test, const Level* heights) const {
    std::vector<std::vector<Candidate>> by_row(shape.y);
    ops::cpu::for_rows(context, shape, [&](Range rows) {
      scan(rows, gate, [&](std::uint32_t i, int /*x*/, int /*y*/) {
        if (test(i)) by_row[rows.begin].push_back({i, heights[i]});
      });
    });
    std::vector<Candidate> found;
    for (const auto& part : by_row) found.insert(found.end(), part.begin(), part.end());
    return found;
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

 private:
  /// Evaluates the gate for a row in a loop that is vectorised, and then skips eight closed ones at a time.
  template <class Gate, class Body>
  void scan(Range rows, const Gate gate, const Body body) const {
    const Index width = shape.x;
    std::vector<std::uint8_t> row(round_up<Index>(width, 8));
    std::uint8_t* __restrict open = row.data();
    for (Index y = rows.begin; y < rows.end; ++y) {
      const Index first = y * width;
      for (Index x = 0; x < width; ++x) open[x] = gate(first + x) ? 1 : 0;
      for (Index x = 0; x < width; x += 8) {
        std::uint64_t eight = 0;
        std::memcpy(&eight, open + x, sizeof eight);
        for (; eight != 0; eight &= eight - 1) {
          const Index column = x + std::countr_zero(eight) / 8;
          body(static_cast<std::uint32_t>(first + column), static_cast<int>(column), static_cast<int>(y));
        }
      }
    }
  }
};

}  // namespace biokern::gel
