// More than two frames: streaming with accumulation, and the choice of pairs.
#include <fmt/format.h>

#include "core/fail.hpp"
#include "strain/backends.hpp"

namespace biokern::strain {

struct Stream::State {
  Context& context;
  Plan plan;
  Result pair = blank_result(plan);
  Result total = blank_result(plan);
  std::vector<Shift> shifts = std::vector<Shift>(static_cast<std::size_t>(plan.nodes.size()));
  /// The first frame's nodes, followed to the latest frame.
  std::vector<Outcome> followed{shifts.size(), Outcome{.estimate = {.rho = 1, .has_echo = true}, .valid = true}};
  std::unique_ptr<Tracker> tracker;
  Index frames = 0;

  /// Moves each followed node by the pair's displacement at the place where it now is.
  void accumulate(const Tracked& tracked) {
    const Nodes& nodes = plan.nodes;
    std::ranges::transform(tracked.outcomes, shifts.begin(), [](const Outcome& o) { return o.estimate.shift; });
    const Field field = Field::on(nodes, shifts.data(), 1);
    for (int i = 0; i < nodes.count.z; ++i) {
      for (int j = 0; j < nodes.count.x; ++j) {
        Outcome& own = followed[nodes.index(i, j)];
        Estimate& e = own.estimate;
        const Shift now{static_cast<float>(nodes.centre(i, j).z) + e.shift.z,
                        static_cast<float>(nodes.centre(i, j).x) + e.shift.x};
        const Shift move = field.at(now.z, now.x);
        e.shift = {e.shift.z + move.z, e.shift.x + move.x};
        const auto row = static_cast<int>(std::lround((now.z - field.first.z) / field.step.z));
        const auto column = static_cast<int>(std::lround((now.x - field.first.x) / field.step.x));
        own.valid = own.valid && nodes.holds(row, column) && pair.valid(column, row) != 0;
        if (!nodes.holds(row, column)) continue;
        own.slips = own.slips || tracked.outcomes[nodes.index(row, column)].slips;
        e.rho = std::min(e.rho, pair.correlation(column, row));
        e.has_echo = e.has_echo && tracked.outcomes[nodes.index(row, column)].estimate.has_echo;
      }
    }
    const Differentiate differentiate = plan.differentiate(followed.data());
    for (int i = 0; i < nodes.count.z; ++i) {
      for (int j = 0; j < nodes.count.x; ++j) differentiate(i, j);
    }
    summarise({followed, tracked.search}, total);
  }
};

Stream::Stream(Context& context, Shape shape, const Options& options, Spacing spacing_mm)
    : state_(new State{context, Plan(shape, spacing_mm, options)}) {}
Stream::Stream(Stream&&) noexcept = default;
Stream& Stream::operator=(Stream&&) noexcept = default;
Stream::~Stream() = default;

const Result& Stream::pair() const { return state_->pair; }
const Result& Stream::total() const { return state_->total; }

bool Stream::push(ImageView<const float> frame) {
  State& s = *state_;
  require_same_shape(frame.shape, "the frame", {s.plan.frame.x, s.plan.frame.z}, "the stream");
  if (!s.tracker) {
    // A stream runs long enough to pay for starting the GPU.
    constexpr double kExpectedPairs = 10;
    Work work = s.plan.work(frame.memory);
    work.cpu_seconds *= kExpectedPairs;
    s.tracker = with_tracker(s.context, s.plan, work, [](std::unique_ptr<Tracker> made) { return made; });
  }
  const auto slot = static_cast<int>(s.frames % 2);
  fmt::memory_buffer name;
  fmt::format_to(fmt::appender(name), "frame {}", s.frames);
  s.tracker->load(slot, frame, {name.data(), name.size()});
  if (s.frames > 0) {
    const Tracked tracked = s.tracker->run(1 - slot);
    summarise_and_warn(s.context, tracked, s.pair);
    s.accumulate(tracked);
  }
  return ++s.frames > 1;
}

PairScore score_of(const Result& result, Index pre, Index post) {
  double strain = 0;
  double count = 0;
  for (Index node = 0; node < result.valid.size(); ++node) {
    if (result.valid[node] == 0) continue;
    strain += result.axial_strain[node];
    ++count;
  }
  return {pre, post, result.quality, result.mean_correlation, result.valid_share, strain / count};
}

void sort_best_first(std::span<PairScore> pairs) {
  std::ranges::sort(pairs, {}, [](const PairScore& pair) { return std::tuple(-pair.quality, pair.pre, pair.post); });
}

std::vector<PairScore> rank_pairs(Context& context, ImageView<const float> frames, Index max_gap,
                                  const Options& options) {
  const Index count = frames.shape.z;
  if (count < 2) refuse("the sequence has {} frame; it needs at least two", count);
  if (max_gap < 1) refuse("max-gap is {}; use 1 or more", max_gap);
  const Plan plan(frames.slice(0).shape, frames.spacing_mm, options);
  Work work = plan.work(frames.memory);
  work.cpu_seconds *= static_cast<double>((count - 1) * std::min(max_gap, count - 1));
  return with_tracker(context, plan, work, [&](const std::unique_ptr<Tracker>& tracker) {
    std::vector<PairScore> scores;
    Result result = blank_result(plan);
    for (Index pre = 0; pre + 1 < count; ++pre) {
      context.progress("scoring pairs", static_cast<double>(pre) / static_cast<double>(count - 1));
      tracker->load(0, frames.slice(pre), fmt::format("frame {}", pre));
      for (Index post = pre + 1; post < count && post - pre <= max_gap; ++post) {
        tracker->load(1, frames.slice(post), fmt::format("frame {}", post));
        summarise(tracker->run(0), result);
        scores.push_back(score_of(result, pre, post));
      }
    }
    sort_best_first(scores);
    return scores;
  });
}

Table to_table(std::span<const PairScore> pairs) {
  Table table;
  table.add("pre", pairs, &PairScore::pre);
  table.add("post", pairs, &PairScore::post);
  table.add("quality", pairs, &PairScore::quality);
  table.add("mean_correlation", pairs, &PairScore::mean_correlation);
  table.add("valid_share", pairs, &PairScore::valid_share);
  table.add("mean_axial_strain", pairs, &PairScore::mean_axial_strain);
  return table;
}

}  // namespace biokern::strain
