#include "core/parallel.hpp"
#include "strain/cpu/kernels.hpp"
#include "strain/pipeline.hpp"

namespace biokern::strain {
namespace {

class CpuEngine {
 public:
  static constexpr bool kLiteral = false;
  template <class T>
  using Array = Image<T>;

  explicit CpuEngine(Context& context) : context_(context) {}
  static void activate(Context& /*context*/) {}

  template <class T>
  T* reserve(Array<T>& array, Index size) {
    return cpu::reserve(context_, array, size);
  }

  template <class T>
  static std::span<const T> fetch(const T* values, Index count) {
    return {values, static_cast<std::size_t>(count)};
  }

  template <class Step>
  void each(Cell size, const Step& step) {
    parallel_for(context_, size.z, 1024 / size.x + 1, [&](Range rows) {
      // A local copy cannot be changed by the step's own stores, so its fields stay in registers.
      const Step own = step;
      const int columns = size.x;
      for (auto row = static_cast<int>(rows.begin); row < rows.end; ++row) {
        for (int column = 0; column < columns; ++column) own(row, column);
      }
    });
  }

  static FrameStatistics load(ImageView<const float> frame, Plane plane) { return cpu::load(frame, plane); }
  void filter(Plane raw, const Band& band, Plane filtered) { cpu::filter(context_, raw, band, filtered); }
  void moments(const Patches& patches, Plane a, Plane b, Moments* moments) {
    cpu::moments(context_, patches, a, b, moments, scratch_);
  }
  void correlate(Plane a, Plane b, const Nodes& nodes, CrossTerms cross, Cell search) {
    // Lags that overflow a vector are worth leaving until the search has said which of them matter.
    deferred_ = cross.columns() > 16 && cross.reach.x > search.x;
    known_ = deferred_ ? cpu::Lags{{-search.z, std::min(-search.x, -8)}, {search.z, std::max(search.x, 7)}}
                       : cpu::Lags{{-cross.reach.z, -cross.reach.x}, cross.reach};
    const auto all = [&](int /*column*/, Range /*rows*/) { return std::array{known_, cpu::kNoLags}; };
    cpu::correlate(context_, a, b, nodes, cross, all, scratch_);
  }
  void fine_norms(Plane b, const Nodes& nodes, Norms norms) { cpu::fine_norms(context_, b, nodes, norms, scratch_); }
  void regularise(const Costs& costs, int* labels) { cpu::regularise(context_, costs, labels, paths_); }
  void warp(Plane b, Field field, Plane warped) { cpu::warp(context_, b, field, warped); }
  void refine(const Match& match, PeakRule rule, Estimate* estimates) {
    const auto around_winners = [&](int column, Range rows) {
      cpu::Lags lags{match.cross.reach, {-match.cross.reach.z, -match.cross.reach.x}};
      for (auto i = static_cast<int>(rows.begin); i < rows.end; ++i) {
        const Cell lag = whole_lag(estimates[match.nodes.index(i, column)]);
        lags = {{std::min(lags.first.z, lag.z), std::min(lags.first.x, lag.x)},
                {std::max(lags.last.z, lag.z), std::max(lags.last.x, lag.x)}};
      }
      const auto [first, last] = cpu::Lags{lags.first + -kCrossReach, lags.last + kCrossReach};
      if (first.x < known_.first.x || last.x > known_.last.x) return std::array{cpu::Lags{first, last}, cpu::kNoLags};
      return std::array{cpu::Lags{first, {known_.first.z - 1, last.x}}, cpu::Lags{{known_.last.z + 1, first.x}, last}};
    };
    if (deferred_) cpu::correlate(context_, match.a, match.b, match.nodes, match.cross, around_winners, scratch_);
    cpu::refine(context_, match, rule, estimates);
  }

 private:
  Context& context_;
  Image<float> scratch_;
  Image<Cost> paths_;
  bool deferred_ = false;
  /// What `correlate` has filled in.
  cpu::Lags known_;
};

}  // namespace

std::unique_ptr<Tracker> cpu::make_tracker(Context& context, const Plan& plan) {
  return std::make_unique<Pipeline<CpuEngine>>(context, context, plan);
}

}  // namespace biokern::strain
