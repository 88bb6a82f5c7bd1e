// The order of the steps, written once for all back ends.
//
// An Engine provides:
//   Array<T>, reserve(array, n)   memory that only grows
//   each(size, step)              step(row, column) over a grid
//   load(frame, plane)            a scaled copy with a border of zeros, and its statistics
//   correlate(a, b, nodes, cross, search)  the cross terms; those beyond `search` may wait for `refine`
//   regularise(costs, labels)     each node's cheapest label after summing paths from four directions
//   warp(b, field, warped)
//   refine(match, rule, estimates)  the sub-sample peak around each whole lag
//   fetch(pointer, n)             the values in host memory
//   kLiteral                      whether `refine` works from the frames; if not, it needs `fine_norms(b, nodes,
//   norms)`
#pragma once

#include <array>

#include "strain/backends.hpp"
#include "strain/search.hpp"
#include "strain/sinc.hpp"

namespace biokern::strain {

template <class Engine>
class Pipeline final : public Tracker {
 public:
  template <class Device>
  Pipeline(Context& context, Device& device, const Plan& plan) : context_(context), engine_(device), plan_(plan) {
    const Cell reach = is_paper() ? given_search() : Cell{kLongestPeriod, kFineLateralReach};
    border_ = reach + (kCrossReach + kSlack);
  }

  void load(int slot, ImageView<const float> frame, std::string_view name) override {
    engine_.activate(context_);
    frames_[slot] = plane(frame_memory_[slot], plan_.frame, border_);
    periods_[slot] = carrier_period(context_, engine_.load(frame, frames_[slot]), frame, name);
  }

  Tracked run(int pre) override {
    engine_.activate(context_);
    const Nodes& nodes = plan_.nodes;
    const Plane a = frames_[pre];
    const Plane b = frames_[1 - pre];
    const double period = std::min<double>(periods_[pre], kLongestPeriod);
    // Smoothing spans a share of the kernel, however dense the nodes are.
    const Cell spread{std::max(1, nodes.kernel.z / (3 * nodes.step.z)),
                      std::max(1, nodes.kernel.x / (3 * nodes.step.x))};

    Tracked tracked;
    Field field;
    if (is_paper()) {
      tracked.search = given_search();
    } else {
      field = search_envelopes(a, b, period, tracked);
    }

    Estimate* estimates = engine_.reserve(estimates_, nodes.size());
    Estimate* residuals = engine_.reserve(residuals_, nodes.size());
    Vote* votes = engine_.reserve(votes_, nodes.size());
    const float* energy = window_energy(a, nodes);
    const int warps = plan_.settings.warps.value_or(0);
    for (int pass = 0; pass <= warps; ++pass) {
      context_.check_cancelled();
      if (pass > 0) field = smooth(nodes, spread, votes, 1);
      Plane moved = b;
      if (field.values) {
        moved = plane(warped_, plan_.frame, border_);
        engine_.warp(b, field, moved);
      }
      Cell reach;
      if (pass == 0) reach = is_paper() ? given_search() : Cell{static_cast<int>(period) + 1, kFineLateralReach};
      const Match match = fine_match({a, moved, nodes, {}, {}, energy}, reach);
      if (pass == 0 && !is_paper()) {
        choose_lags(match, reach, kFinePenalty, residuals);
      } else {
        engine_.each(nodes.count, BestLag{match, reach, residuals});
      }
      engine_.refine(match, {plan_.settings.estimator, static_cast<float>(plan_.settings.level.value_or(0))},
                     residuals);
      engine_.each(nodes.count, Combine{nodes, plan_.frame, field, residuals, pass == 0, estimates, votes});
    }

    Outcome* outcomes = engine_.reserve(outcomes_, nodes.size());
    constexpr float kAny = std::numeric_limits<float>::infinity();
    const Shift tolerance = is_paper() ? Shift{kAny, kAny} : Shift{static_cast<float>(period) / 3, 1.5F};
    engine_.each(nodes.count,
                 Judge{medians(nodes, spread, votes), plan_.frame, estimates,
                       static_cast<float>(plan_.settings.min_correlation), tolerance, !is_paper(), outcomes});
    engine_.each(nodes.count, plan_.differentiate(outcomes));
    tracked.outcomes = engine_.fetch(outcomes, nodes.size());
    if (is_paper()) {
      const auto on_rim = std::ranges::count_if(tracked.outcomes, [](const Outcome& outcome) {
        return outcome.estimate.at_axial_limit || outcome.estimate.at_lateral_limit;
      });
      tracked.exceeds_search = on_rim * 10 > nodes.size();
    }
    return tracked;
  }

 private:
  template <class T>
  using Array = typename Engine::template Array<T>;

  /// In samples. The RF search spans one period either way.
  static constexpr int kLongestPeriod = 24;
  static constexpr int kFineLateralReach = 1;
  static constexpr int kFinePenalty = kCostUnit * 15 / 100;
  static constexpr int kCoarsePenalty = kCostUnit * 15 / 100;

  [[nodiscard]] bool is_paper() const { return plan_.settings.method == Method::paper; }
  [[nodiscard]] Cell given_search() const {
    const Extent search = plan_.settings.search.value_or(Extent{});
    return {static_cast<int>(search.axial), static_cast<int>(search.lateral)};
  }

  Plane plane(Array<float>& memory, Cell size, Cell border) {
    Plane result{nullptr, size, border};
    result.origin = engine_.reserve(memory, result.padded().z * result.stride());
    result.origin = result.at(border.z, border.x);
    return result;
  }

  CrossTerms cross_terms(Array<float>& memory, Plane a, Plane b, const Nodes& nodes, Cell reach, int margin = 0) {
    CrossTerms cross{nullptr, reach + margin};
    cross.data = engine_.reserve(memory, nodes.size() * cross.lags() + kSlack);
    engine_.correlate(a, b, nodes, cross, reach);
    return cross;
  }

  const float* window_energy(Plane a, const Nodes& nodes) { return cross_terms(energy_, a, a, nodes, {}).data; }

  Norms whole_norms(Plane b, const Nodes& nodes, Cell reach) {
    Norms norms = Norms::around(nodes, reach, 1);
    norms.data = engine_.reserve(norms_, norms.elements());
    const Cell rows{norms.size.z + nodes.kernel.z - 1, norms.size.x};
    float* sums = engine_.reserve(sums_, Index{rows.z} * rows.x);
    engine_.each(rows, RowEnergy{b, norms, nodes.kernel.x, sums});
    engine_.each(norms.size, WindowNorm{sums, nodes.kernel.z, norms});
    return norms;
  }

  /// Completes `match` for a search within `reach` and the surface around any lag that it finds.
  Match fine_match(Match match, Cell reach) {
    if constexpr (Engine::kLiteral) {
      match.cross = cross_terms(cross_, match.a, match.b, match.nodes, reach);
      match.norms = whole_norms(match.b, match.nodes, reach);
    } else {
      match.cross = cross_terms(cross_, match.a, match.b, match.nodes, reach, kCrossReach);
      match.norms = Norms::around(match.nodes, reach + kSurfaceReach, kPhases);
      match.norms.data = engine_.reserve(norms_, match.norms.elements() + kSlack);
      engine_.fine_norms(match.b, match.nodes, match.norms);
    }
    return match;
  }

  void choose_lags(const Match& match, Cell reach, int penalty, Estimate* estimates) {
    const Nodes& nodes = match.nodes;
    Costs costs{nullptr, nodes, reach, penalty, 2 * kCostUnit};
    costs.data = engine_.reserve(costs_, nodes.size() * costs.labels() + kSlack);
    engine_.each({static_cast<int>(nodes.size()), costs.rows()}, MatchingCost{match, costs});
    int* labels = engine_.reserve(labels_, nodes.size());
    engine_.regularise(costs, labels);
    engine_.each(nodes.count, ChosenLag{match, costs, labels, estimates});
  }

  PlaneFit medians(const Nodes& nodes, Cell spread, const Vote* votes) {
    Vote* medians = engine_.reserve(medians_, nodes.size());
    engine_.each(nodes.count, Median{nodes, spread, votes, medians});
    return {nodes, spread, medians};
  }

  Field smooth(const Nodes& nodes, Cell spread, const Vote* votes, int factor) {
    Shift* smoothed = engine_.reserve(smoothed_, nodes.size());
    engine_.each(nodes.count, Smooth{medians(nodes, spread, votes), factor == 1 ? 0.5F : 0, smoothed});
    return Field::on(nodes, smoothed, factor);
  }

  Plane speckle(Array<float>& memory, Plane rf, int factor, Cell size, Cell border) {
    float* envelope = engine_.reserve(sums_, Index{size.z} * size.x);
    engine_.each(size, Envelope{rf, factor, envelope});
    const Plane result = plane(memory, size, border);
    engine_.each(result.padded(), Speckle{envelope, result});
    return result;
  }

  /// The coarse field, from envelopes, which have no carrier to hop on. The search widens until the motion fits in.
  Field search_envelopes(Plane a, Plane b, double period, Tracked& tracked) {
    const int factor = std::clamp(static_cast<int>(std::lround(0.6 * period)), 2, 12);
    const Cell size{divide_up(plan_.frame.z, factor), plan_.frame.x};
    const Nodes nodes = Nodes::covering(size, {std::min(25, size.z), std::min(15, size.x)}, {8, 7});
    Cell reach{std::max(size.z / 16, 4), 7};
    Cell widest{4 * reach.z, 31};
    if (plan_.settings.search) reach = widest = {divide_up(given_search().z, factor), given_search().x};

    Estimate* estimates = engine_.reserve(residuals_, nodes.size());
    while (true) {
      Match match;
      match.a = speckle(speckle_[0], a, factor, size, {kSlack, kSlack});
      match.b = speckle(speckle_[1], b, factor, size, reach + kSlack);
      match.nodes = nodes;
      match.energy = window_energy(match.a, nodes);
      match.cross = cross_terms(cross_, match.a, match.b, nodes, reach);
      match.norms = whole_norms(match.b, nodes, reach);
      choose_lags(match, reach, kCoarsePenalty, estimates);
      engine_.each(nodes.count, CoarsePeak{match, factor, estimates});

      const Shortfall shortfall = shortfall_of(engine_.fetch(estimates, nodes.size()));
      tracked.search = {reach.z * factor, reach.x};
      tracked.exceeds_search = shortfall.axial || shortfall.lateral;
      const Cell wider{shortfall.axial || shortfall.lost ? std::min(2 * reach.z, widest.z) : reach.z,
                       shortfall.lateral || shortfall.lost ? std::min(2 * reach.x + 1, widest.x) : reach.x};
      if (wider.z == reach.z && wider.x == reach.x) break;
      reach = wider;
    }
    Vote* votes = engine_.reserve(votes_, nodes.size());
    engine_.each(nodes.count, CoarseVote{nodes, estimates, votes});
    return smooth(nodes, {1, 1}, votes, factor);
  }

  /// Signs that a search was too narrow: matches on its rim, or few matches at all.
  struct Shortfall {
    bool axial;
    bool lateral;
    bool lost;
  };

  static Shortfall shortfall_of(std::span<const Estimate> estimates) {
    Index echoes = 0;
    Index matched = 0;
    Index axial = 0;
    Index lateral = 0;
    for (const Estimate& e : estimates) {
      echoes += e.has_echo ? 1 : 0;
      if (e.rho < 0.5F) continue;
      ++matched;
      axial += e.at_axial_limit ? 1 : 0;
      lateral += e.at_lateral_limit ? 1 : 0;
    }
    return {axial * 200 > matched, lateral * 50 > matched, matched * 3 < echoes};
  }

  Context& context_;
  Engine engine_;
  Plan plan_;
  Cell border_;
  std::array<Plane, 2> frames_{};
  std::array<double, 2> periods_{};
  std::array<Array<float>, 2> frame_memory_;
  std::array<Array<float>, 2> speckle_;
  Array<float> warped_;
  Array<float> energy_;
  Array<float> cross_;
  Array<float> norms_;
  Array<float> sums_;
  Array<Cost> costs_;
  Array<int> labels_;
  Array<Estimate> estimates_;
  Array<Estimate> residuals_;
  Array<Vote> votes_;
  Array<Vote> medians_;
  Array<Shift> smoothed_;
  Array<Outcome> outcomes_;
};

}  // namespace biokern::strain
