// Each thread reads and traces whole frames, in scratch memory that stays in its cache.
#include "core/parallel.hpp"
#include "lumen/backends.hpp"
#include "lumen/cpu/kernels.hpp"
#include "lumen/cpu/resample.hpp"
#include "lumen/reference/path.hpp"

namespace biokern::lumen {
namespace {

class Worker {
 public:
  Worker(Context& context, const Job& job, const cpu::Route& route)
      : context_(context),
        job_(job),
        route_(route),
        grey_(context, {job.pullback.shape.x, job.pullback.shape.y, job.pullback.channels == 3 ? cpu::kGroup : 0}),
        ring_(context, {route.ring_bytes()}),
        samples_(context, {kRays / kLevelStep * divide_up(job.rules.radii, kLevelStep) + cpu::kRowMultiple}),
        polars_(context, job.rules.radii, cpu::kGroup * kRays),
        blurred_(context, job.rules.radii, kRays),
        eroded_(context, job.rules.radii, 2),
        opened_(context, job.rules.radii, kRays),
        sums_(context, job.rules.radii, 4),
        costs_(context, job.rules.radii, kRays),
        totals_(context, job.rules.radii, path_rows(kRays) + 1, kCostCap) {
    std::ranges::fill(grey_, 0);
  }

  /// Up to a group of frames.
  void trace(Range frames, TraceSink sink) {
    std::array<const Byte*, cpu::kGroup> pixels{};
    std::array<ImageView<Byte>, cpu::kGroup> polars;
    for (Index k = 0; k < frames.size(); ++k) {
      pixels[k] = grey_frame(frames.begin + k, k);
      polars[k] = polars_.view.crop({{0, job_.rules.radii}, {k * kRays, (k + 1) * kRays}});
    }
    cpu::to_polar(route_, std::span(pixels).first(frames.size()), ring_.data(), polars.data());
    for (Index k = 0; k < frames.size(); ++k) sink(frames.begin + k, trace(frames.begin + k, polars[k]));
  }

 private:
  const Byte* grey_frame(Index frame, Index place) {
    if (job_.pullback.channels == 1) return host_frame(context_, job_.pullback, frame, inputs_[place]);
    cpu::to_grey(host_frame(context_, job_.pullback, frame, inputs_[0]), job_.columns, job_.overlay,
                 grey_.view().slice(place));
    return grey_.row(0, place);
  }

  Trace trace(Index frame, ImageView<Byte> polar) {
    const Rules& rules = job_.rules;
    cpu::blur(rules, polar, blurred_.view);
    if (!rules.is_paper) cpu::open(rules, blurred_.view, eroded_.view, opened_.view);
    const ImageView<const Byte> opened = rules.is_paper ? blurred_.view : opened_.view;

    Trace trace{.levels = cpu::levels_of(rules, blurred_.view, samples_.data())};
    std::array<int, kRays> brightness{};
    cpu::edge_costs(rules, trace.levels, opened, sums_.view, costs_.view, brightness.data());
    std::array<Cost, kRays> roles{};
    job_.fill_roles(frame, roles.data());
    apply_roles(brightness, roles);

    std::array<int, kRays> path{};
    closed_path(
        rules, totals_.view,
        [&](int first, int rows, int start) { cpu::forward(rules, costs_.view, totals_.view, first, rows, start); },
        path);
    for (int ray = 0; ray < kRays; ++ray) {
      trace.rays[ray] = probe(rules, trace.levels, ray, blurred_.view.row(ray), opened.row(ray), path[ray], roles[ray],
                              costs_.view(path[ray], ray));
    }
    if (job_.finds_echoes) cpu::find_echoes(rules, blurred_.view, opened, trace);
    return trace;
  }

  void apply_roles(const std::array<int, kRays>& brightness, std::array<Cost, kRays>& roles) {
    const Rules rules = job_.rules;
    const int typical = typical_of(brightness);
    // Contact ends two samples and a window beyond the sheath.
    std::array<Cost, 16> contact{};
    for (int k = 0; k < std::ssize(contact); ++k) contact[k] = static_cast<Cost>(rules.contact(rules.sheath + k));
    for (int ray = 0; ray < kRays; ++ray) {
      Cost& role = roles[ray];
      if (role == kFree && rules.is_blind(brightness.data(), typical, ray)) role = kBlind;
      Cost* costs = costs_.view.row(ray);
      std::array<Cost, contact.size()> sums{};
      std::transform(contact.begin(), contact.end(), costs + rules.sheath, sums.begin(), std::plus<Cost>());
      std::ranges::copy(sums, costs + rules.sheath);
      if (role == kFree) continue;
      std::fill_n(costs, rules.radii, role == kBlind ? 0 : kCostCap);
      if (role >= 0) costs[role] = 0;
    }
  }

  Context& context_;
  const Job& job_;
  const cpu::Route& route_;
  std::array<Image<Byte>, cpu::kGroup> inputs_;
  Image<Byte> grey_;
  Image<Byte> ring_;
  Image<Byte> samples_;
  cpu::Padded<Byte> polars_;
  cpu::Padded<Byte> blurred_;
  cpu::Padded<Byte> eroded_;
  cpu::Padded<Byte> opened_;
  cpu::Padded<std::uint16_t> sums_;
  cpu::Padded<Cost> costs_;
  cpu::Padded<Cost> totals_;
};

}  // namespace

void cpu::trace(Context& context, const Job& job, TraceSink sink) {
  std::vector<std::unique_ptr<Worker>> workers(static_cast<std::size_t>(context.threads()));
  const cpu::Route route(job.map, job.rules.blank - 2);
  const Index count = job.pullback.shape.z;
  // A short pullback is shared out frame by frame.
  const Index group = count >= Index{cpu::kGroup} * context.threads() ? cpu::kGroup : 1;
  parallel_tasks(context, divide_up(count, group), [&](Index task, int worker) {
    if (!workers[worker]) workers[worker] = std::make_unique<Worker>(context, job, route);
    workers[worker]->trace({task * group, std::min((task + 1) * group, count)}, sink);
  });
}

}  // namespace biokern::lumen
