// The order of the steps, written once for all back ends.
//
// An Engine provides:
//   Array<T>, reserve(array, n)   memory that only grows
//   each(size, step)              step(row, column) over a grid
//   load(frame, plane)            a scaled copy with a border of zeros, and its statistics
//   filter(raw, band, plane)      as `BandPass`
//   moments(patches, a, b, moments)  as `PatchMoments`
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
#include "strain/band.hpp"
#include "strain/search.hpp"
#include "strain/sinc.hpp"
#include "strain/verdict.hpp"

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
    const Plane raw = plane(warped_, plan_.frame, border_);
    const FrameStatistics statistics = engine_.load(frame, raw);
    periods_[slot] = carrier_period(context_, statistics, frame, name);
    // The paper's method has no filter, but an offset would make noise correlate there too.
    if (is_paper() &&
        statistics.sum * statistics.sum < 1e-4 * statistics.squares * static_cast<double>(frame.shape.size())) {
      std::swap(warped_, frame_memory_[slot]);
      frames_[slot] = raw;
      return;
    }
    frames_[slot] = plane(frame_memory_[slot], plan_.frame, border_);
    if (!is_paper()) {
      engine_.filter(raw, Band::above(periods_[slot]), frames_[slot]);
      hiss_[slot] = window_energy(hiss_memory_[slot], frames_[slot], plan_.nodes);
    }
    engine_.filter(raw, Band::around(periods_[slot]), frames_[slot]);
  }

  Tracked run(int pre) override {
    engine_.activate(context_);
    const Nodes& nodes = plan_.nodes;
    const Plane a = frames_[pre];
    const Plane b = frames_[1 - pre];
    period_ = static_cast<float>(std::min<double>(periods_[pre], kLongestPeriod));

    Tracked tracked{.search = given_search()};
    const Field coarse = is_paper() ? Field{} : search_envelopes(a, b, period_, tracked);
    Outcome* outcomes = engine_.reserve(outcomes_, nodes.size());
    const float* energy = window_energy(energy_, a, nodes);
    const bool is_global = plan_.settings.refinement == Refinement::global;
    const Match frames{a, b, nodes, {}, {}, energy};
    is_global ? refine_globally(frames, coarse, outcomes) : refine_windows(frames, coarse, outcomes);
    if (!is_paper()) judge(frames, hiss_[pre], is_global, outcomes);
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

  /// Smoothing spans a share of the kernel, however dense the nodes are.
  [[nodiscard]] Cell spread() const {
    const Nodes& nodes = plan_.nodes;
    return {std::max(1, nodes.kernel.z / (3 * nodes.step.z)), std::max(1, nodes.kernel.x / (3 * nodes.step.x))};
  }
  [[nodiscard]] Cell fine_reach() const { return {static_cast<int>(period_) + 1, kFineLateralReach}; }

  Plane warp(Plane b, Field field) {
    context_.check_cancelled();
    if (!field.values) return b;
    const Plane moved = plane(warped_, plan_.frame, border_);
    engine_.warp(b, field, moved);
    return moved;
  }

  void refine_windows(const Match& frames, Field field, Outcome* outcomes) {
    const Nodes& nodes = frames.nodes;
    Estimate* estimates = engine_.reserve(estimates_, nodes.size());
    Estimate* residuals = engine_.reserve(residuals_, nodes.size());
    Vote* votes = engine_.reserve(votes_, nodes.size());
    for (int pass = 0; pass <= plan_.settings.warps.value_or(0); ++pass) {
      if (pass > 0) field = smooth(nodes, spread(), votes, 1);
      Cell reach;
      if (pass == 0) reach = is_paper() ? given_search() : fine_reach();
      const Match match = fine_match({frames.a, warp(frames.b, field), nodes, {}, {}, frames.energy}, reach);
      if (pass == 0 && !is_paper()) {
        choose_lags(match, reach, kFinePenalty, residuals);
      } else {
        engine_.each(nodes.count, BestLag{match, reach, residuals});
      }
      engine_.refine(match, {plan_.settings.estimator, static_cast<float>(plan_.settings.level.value_or(0))},
                     residuals);
      engine_.each(nodes.count, Combine{nodes, plan_.frame, field, residuals, pass == 0, estimates, votes});
    }
    constexpr float kAny = std::numeric_limits<float>::infinity();
    const Shift tolerance = is_paper() ? Shift{kAny, kAny} : Shift{period_ / 3, 1.5F};
    engine_.each(nodes.count,
                 Judge{medians(nodes, spread(), votes), plan_.frame, estimates,
                       static_cast<float>(plan_.settings.min_correlation), tolerance, !is_paper(), outcomes});
  }

  /// From `a` to `b`, within `reach`. Lags are short beside a window, so one energy serves them all.
  Match rough_match(Plane a, Plane b, const float* a_energy, const float* b_energy, Cell reach) {
    return {a, b, plan_.nodes, cross_terms(cross_, a, b, plan_.nodes, reach), {}, a_energy, b_energy};
  }

  const Moments* moments_of(Plane a, Plane moved) {
    Moments* moments = engine_.reserve(moments_, plan_.nodes.size());
    engine_.moments(Patches::of(plan_.nodes, spread()), a, moved, moments);
    return moments;
  }

  void refine_globally(const Match& frames, Field coarse, Outcome* outcomes) {
    const Nodes& nodes = frames.nodes;
    Estimate* estimates = engine_.reserve(estimates_, nodes.size());
    Estimate* residuals = engine_.reserve(residuals_, nodes.size());
    Vote* votes = engine_.reserve(votes_, nodes.size());
    const Plane moved = warp(frames.b, coarse);
    const Match match =
        rough_match(frames.a, moved, frames.energy, window_energy(moved_energy_, moved, nodes), fine_reach());
    choose_lags(match, fine_reach(), kFinePenalty, residuals);
    engine_.each(nodes.count, CoarsePeak{match, 1, residuals});
    engine_.each(nodes.count, Combine{nodes, plan_.frame, coarse, residuals, true, estimates, votes});
    Field field = smooth(nodes, spread(), votes, 1);

    const Patches patches = Patches::of(nodes, spread());
    Term* terms = engine_.reserve(terms_, nodes.size());
    Shift* iterates = engine_.reserve(iterates_, 2 * nodes.size());
    for (int pass = 0; pass < plan_.settings.warps.value_or(0); ++pass) {
      const Moments* moments = moments_of(frames.a, warp(frames.b, field));
      engine_.each(nodes.count, MakeTerm{patches, plan_.frame, period_, moments, field.values, terms});
      relax(patches, terms, field.values, iterates);
    }
    engine_.each(nodes.count, Adopt{nodes, field.values, estimates, outcomes});
  }

  /// Solves for `field` in place; `iterates` is scratch of two fields.
  void relax(const Patches& patches, const Term* terms, Shift* field, Shift* iterates) {
    constexpr double kCentre = (1 + Relax::kSlowest) / 2;
    constexpr double kRatio = (1 - Relax::kSlowest) / (1 + Relax::kSlowest);
    const Index size = patches.nodes.size();
    double omega = 1;
    for (int step = 0; step < Relax::kSteps; ++step) {
      if (step > 0) omega = 1 / (1 - kRatio * kRatio * (step == 1 ? 0.5 : omega / 4));
      const auto iterate = [&](int k) { return k < 0 ? field : iterates + k % 2 * size; };
      Shift* next = step + 1 == Relax::kSteps ? field : iterate(step);
      engine_.each(patches.nodes.count, Relax{patches, terms, field, iterate(step - 1), iterate(step - 2), next,
                                              static_cast<float>(omega - 1), static_cast<float>(omega / kCentre)});
    }
  }

  void judge(const Match& frames, const float* hiss, bool measures, Outcome* outcomes) {
    const Nodes& nodes = frames.nodes;
    Shift* field = engine_.reserve(smoothed_, nodes.size());
    engine_.each(nodes.count, ShiftOf{nodes, outcomes, field});
    const Plane moved = warp(frames.b, Field::on(nodes, field, 1));
    const Match back = rough_match(moved, frames.a, window_energy(moved_energy_, moved, nodes), frames.energy,
                                   {static_cast<int>(1.5F * period_), 2});
    engine_.each(nodes.count, Verdict{Patches::of(nodes, spread()), plan_.frame, period_,
                                      static_cast<float>(plan_.settings.min_correlation), back,
                                      moments_of(frames.a, moved), field, hiss, measures, outcomes});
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

  const float* window_energy(Array<float>& memory, Plane a, const Nodes& nodes) {
    return cross_terms(memory, a, a, nodes, {}).data;
  }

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

  PlaneFit medians(const Nodes& nodes, Cell spread, const Vote* votes, bool is_coarse = false) {
    Vote* medians = engine_.reserve(medians_, nodes.size());
    engine_.each(nodes.count, Median{nodes, spread, votes, medians});
    // In the coarse search, neighbours lie twice as far apart.
    const float share = is_coarse ? 0.55F : 0.35F;
    return {nodes, spread, medians, {share * period_, 4 * share}};
  }

  Field smooth(const Nodes& nodes, Cell spread, const Vote* votes, int factor) {
    Shift* smoothed = engine_.reserve(smoothed_, nodes.size());
    engine_.each(nodes.count, Smooth{medians(nodes, spread, votes, factor > 1), factor == 1 ? 0.5F : 0, smoothed});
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
      match.energy = window_energy(energy_, match.a, nodes);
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
  /// Of the first frame of the pair.
  float period_ = 0;
  std::array<Array<float>, 2> frame_memory_;
  /// The energy above the band in each window of each frame.
  std::array<const float*, 2> hiss_{};
  std::array<Array<float>, 2> hiss_memory_;
  std::array<Array<float>, 2> speckle_;
  Array<float> warped_;
  Array<float> energy_;
  Array<float> moved_energy_;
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
  Array<Moments> moments_;
  Array<Term> terms_;
  Array<Shift> iterates_;
  Array<Outcome> outcomes_;
};

}  // namespace biokern::strain
