// Median, Gaussian and Sobel filters. The last two combine rows into a short buffer, then work along that.
#include "ops/cpu/rows.hpp"
#include "ops/planes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/cpu/filters.cpp"
#include <hwy/foreach_target.h>
// Each instruction set includes these again.
#include "ops/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace biokern::ops::cpu::HWY_NAMESPACE {
namespace {

/// A row with mirrored margins.
template <class T>
class Line {
 public:
  explicit Line(Index width, Index margin = 4) : width_(width), margin_(margin), values_(width + 2 * margin) {}

  T* data() { return values_.data() + margin_; }
  void mirror() {
    for (Index i = 1; i <= margin_; ++i) {
      data()[-i] = data()[reflect(-i, width_)];
      data()[width_ - 1 + i] = data()[reflect(width_ - 1 + i, width_)];
    }
  }

 private:
  Index width_;
  Index margin_;
  std::vector<T> values_;
};

template <std::size_t Count>
std::array<const Level*, Count> rows_around(const Plane& image, Index y) {
  std::array<const Level*, Count> rows{};
  for (Index i = 0; i < Index{Count}; ++i) rows[i] = image.row(reflect(y + i - Index{Count / 2}, image.shape().y));
  return rows;
}

template <class V>
HWY_INLINE V middle(V a, V b, V c) {
  return hn::Max(hn::Min(a, b), hn::Min(hn::Max(a, b), c));
}

/// The medians of a 3x3 window, gathered a sorted column at a time: that of the greatest low, the middle middle and the
/// least high.
template <class D>
struct Window {
  using V = hn::Vec<D>;

  /// `least` and `most` are two of the column's values in order, and `third` is the other.
  HWY_INLINE void add(int column, V least, V most, V third) {
    low = column == 0 ? hn::Min(least, third) : hn::Max(low, hn::Min(least, third));
    high = column == 0 ? hn::Max(most, third) : hn::Min(high, hn::Max(most, third));
    (column == 0 ? left : column == 1 ? centre : right) = hn::Max(least, hn::Min(most, third));
  }
  [[nodiscard]] HWY_INLINE V median() const { return middle(low, middle(left, centre, right), high); }

  V low;
  V high;
  V left;
  V centre;
  V right;
};

/// Two result rows at once, since they share their middle two input rows.
template <class D>
HWY_INLINE void median_pair(D d, const std::array<const Level*, 4>& rows, const std::array<Index, 3>& columns,
                            Level* upper_row, Level* lower_row) {
  Window<D> upper{};
  Window<D> lower{};
  BIOKERN_UNROLL
  for (int i = 0; i < 3; ++i) {
    const auto b = hn::LoadU(d, rows[1] + columns[i]);
    const auto c = hn::LoadU(d, rows[2] + columns[i]);
    upper.add(i, hn::Min(b, c), hn::Max(b, c), hn::LoadU(d, rows[0] + columns[i]));
    lower.add(i, hn::Min(b, c), hn::Max(b, c), hn::LoadU(d, rows[3] + columns[i]));
  }
  hn::StoreU(lower.median(), d, lower_row + columns[1]);
  hn::StoreU(upper.median(), d, upper_row + columns[1]);
}

void median_rows(const Plane& image, Range rows, Plane& result) {
  const Index last = image.shape().x - 1;
  const hn::ScalableTag<Level> whole;
  const auto lanes = static_cast<Index>(hn::Lanes(whole));
  for (Index y = rows.begin; y < rows.end; y += 2) {
    const auto in = rows_around<4>(image, y + 1);
    // An odd last row stands in for its partner, and is stored over it.
    Level* upper = result.row(y);
    Level* lower = result.row(std::min(y + 1, rows.end - 1));
    const auto single = [&](Index x) HWY_ATTR {
      median_pair(hn::CappedTag<Level, 1>(), in, {std::max<Index>(x - 1, 0), x, std::min(x + 1, last)}, upper, lower);
    };
    const auto several = [&](Index x) HWY_ATTR { median_pair(whole, in, {x - 1, x, x + 1}, upper, lower); };
    if (last <= lanes) {
      for (Index x = 0; x <= last; ++x) single(x);
      continue;
    }
    single(0);
    several(1);
    const auto soon = rows_around<2>(image, y + 4);
    for (Index x = lanes; x + lanes <= last; x += lanes) {
      for (const Level* row : soon) __builtin_prefetch(row + x, 0, 2);
      several(x);
    }
    several(last - lanes);
    single(last);
  }
}

void weighted_sum(std::array<const Level*, 9> in, Taps taps, Index width, Level* out) {
  for_lanes<Level>(width, [=](auto d, Index x) HWY_ATTR {
    auto sum = hn::Zero(d);
    for (int i = 0; i < 9; ++i) sum += hn::MulHigh(hn::LoadU(d, in[i] + x), hn::Set(d, taps[std::abs(i - 4)]));
    hn::StoreU(sum, d, out + x);
  });
}

void blur_rows(const Plane& image, const Taps& taps, Range rows, Plane& result) {
  const Index width = image.shape().x;
  Line<Level> line(width);
  std::array<const Level*, 9> shifted{};
  for (int i = 0; i < 9; ++i) shifted[i] = line.data() + i - 4;
  for (Index y = rows.begin; y < rows.end; ++y) {
    weighted_sum(rows_around<9>(image, y), taps, width, line.data());
    line.mirror();
    weighted_sum(shifted, taps, width, result.row(y));
  }
}

/// `symmetric_sum` along a row, where `pair(d, x, i)` adds the two values i away. Four sums at once hide their latency.
template <class Pair>
HWY_INLINE void weigh_pairs(std::span<const float> taps, Index width, float* out, const Pair& pair) {
  const hn::ScalableTag<float> whole;
  const auto lanes = static_cast<Index>(hn::Lanes(whole));
  // The centre is its own pair.
  const float centre = taps[0] / 2;
  Index x = 0;
  for (; x + 4 * lanes <= width; x += 4 * lanes) {
    hn::Vec<decltype(whole)> sums[4];
    for (int k = 0; k < 4; ++k) sums[k] = hn::Set(whole, centre) * pair(whole, x + k * lanes, 0);
    for (Index i = 1; i < std::ssize(taps); ++i) {
      for (int k = 0; k < 4; ++k) sums[k] += hn::Set(whole, taps[i]) * pair(whole, x + k * lanes, i);
    }
    for (int k = 0; k < 4; ++k) hn::StoreU(sums[k], whole, out + x + k * lanes);
  }
  for_lanes<float>(width - x, [&](auto d, Index rest) HWY_ATTR {
    auto sum = hn::Set(d, centre) * pair(d, x + rest, 0);
    for (Index i = 1; i < std::ssize(taps); ++i) sum += hn::Set(d, taps[i]) * pair(d, x + rest, i);
    hn::StoreU(sum, d, out + x + rest);
  });
}

void wide_blur_rows(const Plane& image, std::span<const float> taps, Range rows, Image<float>& result) {
  const Index width = image.shape().x;
  const Index reach = std::ssize(taps) - 1;
  Line<float> line(width, reach);
  const float* columns = line.data();
  // The rows in reach, as floats. The gap between them keeps a power of two's width from filling a few cache sets.
  const Index count = 2 * reach + 1;
  Image<float> ring({round_up<Index>(width, 32) + 16, count});
  std::vector<const float*> lines(count);
  for (Index y = rows.begin - 2 * reach; y < rows.end; ++y) {
    float* newest = ring.row((y + count) % count);
    std::rotate(lines.begin(), lines.begin() + 1, lines.end());
    lines.back() = newest;
    std::copy_n(image.row(reflect(y + reach, image.shape().y)), width, newest);
    if (y < rows.begin) continue;
    weigh_pairs(taps, width, line.data(), [around = &lines[reach]](auto d, Index x, Index i) HWY_ATTR {
      return hn::LoadU(d, around[-i] + x) + hn::LoadU(d, around[i] + x);
    });
    line.mirror();
    weigh_pairs(taps, width, result.row(y), [=](auto d, Index x, Index i) HWY_ATTR {
      return hn::LoadU(d, columns + x - i) + hn::LoadU(d, columns + x + i);
    });
  }
}

void sobel_rows(const Plane& image, Range rows, Plane& result) {
  const Index width = image.shape().x;
  Line<std::int32_t> sums(width);
  Line<std::int32_t> differences(width);
  for (Index y = rows.begin; y < rows.end; ++y) {
    const auto in = rows_around<3>(image, y);
    std::int32_t* sum = sums.data();
    std::int32_t* difference = differences.data();
    Level* out = result.row(y);
    for_lanes<std::int32_t>(width, [=](auto d, Index x) HWY_ATTR {
      const auto at = [&](int row) HWY_ATTR {
        return hn::PromoteTo(d, hn::LoadU(hn::Rebind<Level, decltype(d)>(), in[row] + x));
      };
      hn::StoreU(at(0) + at(1) + at(1) + at(2), d, sum + x);
      hn::StoreU(at(2) - at(0), d, difference + x);
    });
    sums.mirror();
    differences.mirror();
    for_lanes<std::int32_t>(width, [=](auto d, Index x) HWY_ATTR {
      const hn::Rebind<float, decltype(d)> real;
      const hn::Rebind<Level, decltype(d)> narrow;
      const auto centre = hn::LoadU(d, difference + x);
      const auto gx = hn::ConvertTo(real, hn::LoadU(d, sum + x + 1) - hn::LoadU(d, sum + x - 1));
      const auto gy =
          hn::ConvertTo(real, hn::LoadU(d, difference + x - 1) + centre + centre + hn::LoadU(d, difference + x + 1));
      // As `sobel_level`; the demotion caps it.
      hn::StoreU(hn::DemoteTo(narrow, hn::ConvertTo(d, hn::Set(real, 0.5F) * hn::Sqrt(gx * gx + gy * gy))), narrow,
                 out + x);
    });
  }
}

}  // namespace
}  // namespace biokern::ops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::ops::cpu {

HWY_EXPORT(median_rows);
HWY_EXPORT(blur_rows);
HWY_EXPORT(wide_blur_rows);
HWY_EXPORT(sobel_rows);

Plane median3x3(Context& context, const Plane& image) {
  Plane result(context, image.shape());
  for_rows(context, image.shape(), [&](Range rows) { HWY_DYNAMIC_DISPATCH(median_rows)(image, rows, result); });
  return result;
}

Plane blur(Context& context, const Plane& image, const Taps& taps) {
  Plane result(context, image.shape());
  for_rows(context, image.shape(), [&](Range rows) { HWY_DYNAMIC_DISPATCH(blur_rows)(image, taps, rows, result); });
  return result;
}

Image<float> blur(Context& context, const Plane& image, std::span<const float> taps) {
  Image<float> result(context, image.shape());
  for_rows(context, image.shape(),
           [&](Range rows) { HWY_DYNAMIC_DISPATCH(wide_blur_rows)(image, taps, rows, result); });
  return result;
}

Plane sobel(Context& context, const Plane& image) {
  Plane result(context, image.shape());
  for_rows(context, image.shape(), [&](Range rows) { HWY_DYNAMIC_DISPATCH(sobel_rows)(image, rows, result); });
  return result;
}

}  // namespace biokern::ops::cpu
#endif
