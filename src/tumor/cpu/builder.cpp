// The graph, row by row on threads.
#include <atomic>
#include <mutex>

#include "core/parallel.hpp"
#include "maxflow/neighbours.hpp"
#include "ops/gaussian.hpp"
#include "tumor/backends.hpp"
#include "tumor/cpu/rows.hpp"

namespace biokern::tumor {
namespace {

constexpr Index kGrain = 1 << 17;

class CpuBuilder final : public Builder {
 public:
  explicit CpuBuilder(Context& context) : context_(context) {}

  Census survey(ImageView<const float> pixels, const std::array<Taps, 3>& taps, const Image<Hint>& hints) override {
    shape_ = pixels.shape;
    Image<float> blurred;
    for (int axis = 0; axis < 3; ++axis) {
      if (taps[axis].radius == 0) continue;
      blurred = blur(pixels, axis, taps[axis]);
      pixels = blurred;
    }

    Census census{*pixels.data, *pixels.data};
    std::mutex mutex;
    in_parts([&](Range rows) {
      float low = *pixels.data;
      float high = low;
      each_row(rows, [&](Index y, Index z) { kernels_.range(pixels.row(y, z), shape_.x, low, high); });
      const std::scoped_lock lock(mutex);
      census.low = std::min(census.low, low);
      census.high = std::max(census.high, high);
    });
    levels_ = Image<Level>(context_, shape_);
    in_parts([&](Range rows) {
      std::vector<std::uint32_t> counts(census.counts.size());
      std::vector<std::int32_t> bins(shape_.x);
      each_row(rows, [&](Index y, Index z) {
        kernels_.levels(pixels.row(y, z), shape_.x, census.low, level_scale(census.low, census.high),
                        levels_.row(y, z));
        kernels_.bins(levels_.row(y, z), hints.row(y, z), shape_.x, bins.data());
        for (const std::int32_t bin : bins) ++counts[bin];
      });
      const std::scoped_lock lock(mutex);
      std::ranges::transform(census.counts, counts, census.counts.begin(), std::plus{});
    });
    return census;
  }

  std::array<std::uint64_t, 3> roughness(Window window) override {
    std::array<std::atomic<std::uint64_t>, 3> sums{};
    in_parts([&](Range rows) {
      for (int axis = 0; axis < 3; ++axis) {
        std::uint64_t sum = 0;
        each_edge_row(rows, maxflow::step(6, axis), [&](const Level* tails, const Level* heads, Index count) {
          sum += kernels_.roughness(tails, heads, count, window);
        });
        sums[axis] += sum;
      }
    });
    return {sums[0], sums[1], sums[2]};
  }

  Image<Capacity> edges(maxflow::Offset offset, Window window, std::span<const Capacity> table) override {
    Image<Capacity> plane(context_, shape_);
    in_parts([&](Range rows) {
      each_edge_row(rows, offset, [&](const Level* tails, const Level* heads, Index count) {
        kernels_.edges(tails, heads, count, window, table.data(), plane.data() + (tails - levels_.data()));
      });
    });
    return plane;
  }

  Image<Capacity> terminals(const Image<Hint>& hints, const RegionTerm& term) override {
    Image<Capacity> plane(context_, shape_);
    in_parts([&](Range rows) {
      std::vector<std::int32_t> line(term.odds.grid.x);
      each_row(rows, [&](Index y, Index z) {
        if (term.odds.cells != nullptr) term.odds.fill_line(y, z, line.data());
        kernels_.terminals(levels_.row(y, z), hints.row(y, z), line.data(), term, shape_.x, plane.row(y, z));
      });
    });
    return plane;
  }

 private:
  void in_parts(FunctionRef<void(Range)> body) {
    parallel_for(context_, shape_.y * shape_.z, kGrain / shape_.x + 1, body);
  }

  template <class Visit>
  void each_row(Range rows, Visit visit) const {
    for (Index i = rows.begin; i < rows.end; ++i) visit(i % shape_.y, i / shape_.y);
  }

  template <class Visit>
  void each_edge_row(Range rows, maxflow::Offset move, Visit visit) const {
    const Box inside = maxflow::tails(shape_, move);
    each_row(rows, [&](Index y, Index z) {
      if (!inside.y.contains(y) || !inside.z.contains(z)) return;
      visit(levels_.row(y, z) + inside.x.begin, levels_.row(y + move.y, z + move.z) + inside.x.begin + move.x,
            inside.x.size());
    });
  }

  Image<float> blur(ImageView<const float> image, int axis, const Taps& taps) {
    Image<float> result(context_, shape_);
    in_parts([&](Range rows) {
      std::vector<float> padded(shape_.x + 2 * taps.radius);
      std::array<const float*, 2 * Taps::kMostRadius + 1> lines{};
      each_row(rows, [&](Index y, Index z) {
        if (axis == 0) {
          const float* row = image.row(y, z);
          float* end = std::copy_n(row, shape_.x, std::fill_n(padded.data(), taps.radius, row[0]));
          std::fill_n(end, taps.radius, row[shape_.x - 1]);
        }
        for (int k = -taps.radius; k <= taps.radius; ++k) {
          lines[taps.radius + k] = axis == 0   ? padded.data() + taps.radius + k
                                   : axis == 1 ? image.row(std::clamp<Index>(y + k, 0, shape_.y - 1), z)
                                               : image.row(y, std::clamp<Index>(z + k, 0, shape_.z - 1));
        }
        ops::cpu::weigh_lines(&lines[taps.radius], std::span(taps.weight).first(taps.radius + 1), shape_.x,
                              result.row(y, z));
      });
    });
    return result;
  }

  Context& context_;
  RowKernels kernels_ = row_kernels();
  Shape shape_;
  Image<Level> levels_;
};

}  // namespace

std::unique_ptr<Builder> cpu::make_builder(Context& context) { return std::make_unique<CpuBuilder>(context); }

}  // namespace biokern::tumor
