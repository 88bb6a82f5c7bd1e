// The literal computation: every correlation is summed over its window, in double precision.
#include <vector>

#include "strain/pipeline.hpp"

namespace biokern::strain {
namespace {

/// A plane interpolated at one pair of phases, wherever its border has the taps.
class ShiftedCopy {
 public:
  ShiftedCopy(Plane b, int axial_phase, int lateral_phase)
      : layout_(b), values_(static_cast<std::size_t>(b.padded().z * b.stride())) {
    const auto along = sinc_weights(1.0 * axial_phase / kPhases);
    const auto across = sinc_weights(1.0 * lateral_phase / kPhases);
    std::vector<double> row(static_cast<std::size_t>(b.stride()));
    for (int z = kTaps - b.border.z; z < b.size.z + b.border.z - kTaps; ++z) {
      std::ranges::fill(row, 0);
      for (int k = 0; k < kTaps; ++k) {
        for (Index x = 0; x < b.stride(); ++x) row[x] += along[k] * b.at(z + k - kTapsBefore, -b.border.x)[x];
      }
      for (int x = kTaps; x < b.stride() - kTaps; ++x) {
        for (int k = 0; k < kTaps; ++k) values_[offset(z, x - b.border.x)] += across[k] * row[x + k - kTapsBefore];
      }
    }
  }

  [[nodiscard]] double operator()(int z, int x) const { return values_[offset(z, x)]; }

 private:
  [[nodiscard]] Index offset(int z, int x) const {
    return (z + layout_.border.z) * layout_.stride() + x + layout_.border.x;
  }

  Plane layout_;
  std::vector<double> values_;
};

class ReferenceEngine {
 public:
  static constexpr bool kLiteral = true;
  template <class T>
  using Array = std::vector<T>;

  explicit ReferenceEngine(Context& context) : context_(context) {}
  static void activate(Context& /*context*/) {}

  template <class T>
  static T* reserve(Array<T>& array, Index size) {
    array.resize(std::max(array.size(), static_cast<std::size_t>(size)));
    return array.data();
  }

  template <class T>
  static std::span<const T> fetch(const T* values, Index count) {
    return {values, static_cast<std::size_t>(count)};
  }

  template <class Step>
  static void each(Cell size, const Step& step) {
    for (int row = 0; row < size.z; ++row) {
      for (int column = 0; column < size.x; ++column) step(row, column);
    }
  }

  static FrameStatistics load(ImageView<const float> frame, Plane plane) {
    FrameStatistics statistics;
    each(plane.size, [&](int z, int x) {
      const float sample = frame(x, z);
      statistics.peak = std::isnan(sample) ? INFINITY : std::max(statistics.peak, std::abs(sample));
    });
    const float scale = scale_for(statistics.peak);
    std::fill_n(plane.at(-plane.border.z, -plane.border.x), plane.padded().z * plane.stride(), 0.0F);
    each(plane.size, [&](int z, int x) {
      *plane.at(z, x) = frame(x, z) * scale;
      const double sample = *plane.at(z, x);
      statistics.sum += sample;
      statistics.squares += sample * sample;
      statistics.products += sample * *plane.at(z - 1, x);
    });
    return statistics;
  }

  static void filter(Plane raw, const Band& band, Plane filtered) {
    each(filtered.padded(), BandPass{raw, band, filtered});
  }
  static void moments(const Patches& patches, Plane a, Plane b, Moments* moments) {
    each(patches.nodes.count, PatchMoments{patches, a, b, moments});
  }

  static void correlate(Plane a, Plane b, const Nodes& nodes, CrossTerms cross, Cell /*search*/) {
    each(nodes.count, [&](int i, int j) {
      const Cell p = nodes.corner(i, j);
      each({cross.rows(), cross.columns()}, [&](int row, int column) {
        const Cell lag{row - cross.reach.z, column - cross.reach.x};
        double sum = 0;
        each(nodes.kernel, [&](int z, int x) {
          sum += static_cast<double>(*a.at(p.z + z, p.x + x)) * *b.at(p.z + lag.z + z, p.x + lag.x + x);
        });
        *cross.at(nodes.index(i, j), lag.z, lag.x) = static_cast<float>(sum);
      });
    });
  }

  static void regularise(const Costs& costs, int* labels) {
    const Nodes& nodes = costs.nodes;
    const int count = costs.labels();
    std::vector<int> totals(static_cast<std::size_t>(nodes.size() * count));
    const auto walk = [&](Cell at, Cell move) {
      std::vector<Cost> before(static_cast<std::size_t>(count));
      std::vector<Cost> path = before;
      for (; nodes.holds(at.z, at.x); at = {at.z + move.z, at.x + move.x}) {
        const Index first = nodes.index(at.z, at.x) * count;
        const int least = std::ranges::min(before);
        for (int label = 0; label < count; ++label) {
          path[label] = static_cast<Cost>(costs.data[first + label] + costs.arrival(before.data(), least, label));
          totals[first + label] += path[label];
        }
        before = path;
      }
    };
    for (int i = 0; i < nodes.count.z; ++i) {
      walk({i, 0}, {0, 1});
      walk({i, nodes.count.x - 1}, {0, -1});
    }
    for (int j = 0; j < nodes.count.x; ++j) {
      walk({0, j}, {1, 0});
      walk({nodes.count.z - 1, j}, {-1, 0});
    }
    for (Index node = 0; node < nodes.size(); ++node) {
      const int* total = &totals[node * count];
      labels[node] = static_cast<int>(std::min_element(total, total + count) - total);
    }
  }

  static void warp(Plane b, Field field, Plane warped) {
    each(warped.padded(), Warp{b, field, warp_weights().data(), warped});
  }

  void refine(const Match& match, PeakRule rule, Estimate* estimates) {
    std::vector<ShiftedCopy> copies;
    each({kPhases, kPhases}, [&](int axial, int lateral) { copies.emplace_back(match.b, axial, lateral); });
    each(match.nodes.count, [&](int i, int j) {
      context_.check_cancelled();
      Estimate& estimate = estimates[match.nodes.index(i, j)];
      const Cell p = match.nodes.corner(i, j);
      const Cell lag = whole_lag(estimate);
      std::array<double, Index{kSurfaceSize} * kSurfaceSize> surface{};
      each({kSurfaceSize, kSurfaceSize}, [&](int row, int column) {
        const ShiftedCopy& b = copies[row % kPhases * kPhases + column % kPhases];
        const Cell q{p.z + lag.z + row / kPhases - kSurfaceReach, p.x + lag.x + column / kPhases - kSurfaceReach};
        double ab = 0;
        double bb = 0;
        each(match.nodes.kernel, [&](int z, int x) {
          const double sample = b(q.z + z, q.x + x);
          ab += *match.a.at(p.z + z, p.x + x) * sample;
          bb += sample * sample;
        });
        surface[row * kSurfaceSize + column] = bb > kLeastEnergy ? ab / std::sqrt(bb) * match.a_norm(i, j) : 0;
      });
      locate_peak(Surface<double>{surface.data(), kSurfaceSize}, rule, estimate);
    });
  }

 private:
  Context& context_;
};

}  // namespace

std::unique_ptr<Tracker> reference::make_tracker(Context& context, const Plan& plan) {
  return std::make_unique<Pipeline<ReferenceEngine>>(context, context, plan);
}

}  // namespace biokern::strain
