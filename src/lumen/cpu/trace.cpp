// Each thread reads and traces whole frames, in scratch memory that stays in its cache.
#include "core/parallel.hpp"
#include "lumen/cpu/kernels.hpp"
#include "lumen/reference/path.hpp"

namespace biokern::lumen {
namespace {

class Worker {
 public:
  Worker(Context& context, const Job& job)
      : context_(context),
        job_(job),
        grey_(context, {job.pullback.shape.x, job.pullback.shape.y, job.pullback.channels == 3 ? 2 : 0}),
        polar_(context, job.rules.radii, kRays),
        blurred_(context, job.rules.radii, kRays),
        opened_(context, job.rules.radii, kRays),
        sums_(context, job.rules.radii, 6),
        costs_(context, job.rules.radii, kRays),
        totals_(context, job.rules.radii, path_rows(kRays) + 1, kCostCap) {}

  Trace trace(Index frame) {
    const Rules& rules = job_.rules;
    const Byte* pixels = host_frame(context_, job_.pullback, frame, input_);
    if (job_.pullback.channels == 3) {
      cpu::to_grey(pixels, job_.pullback.shape, job_.overlay, grey_.row(0, 1), grey_.data());
      pixels = grey_.data();
    }
    cpu::to_polar(job_.map, pixels, rules.blank - 2, polar_.view);
    cpu::blur(rules, polar_.view, sums_.view, blurred_.view);
    if (!rules.is_paper) cpu::open(blurred_.view, polar_.view, opened_.view);
    const ImageView<const Byte> opened = rules.is_paper ? blurred_.view : opened_.view;

    Trace trace{.levels = levels()};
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
    return trace;
  }

 private:
  [[nodiscard]] Levels levels() const {
    std::array<int, 256> histogram{};
    // Neighbours on a ray are often equal, and counting them in turn would wait for the same counter.
    for (int radius = job_.rules.blank; radius < job_.rules.radii; radius += kLevelStep) {
      for (int ray = 0; ray < kRays; ray += kLevelStep) ++histogram[blurred_.view(radius, ray)];
    }
    return Levels::of(histogram.data());
  }

  void apply_roles(const std::array<int, kRays>& brightness, std::array<Cost, kRays>& roles) {
    std::array<int, kRays> sorted = brightness;
    std::ranges::nth_element(sorted, sorted.begin() + kTypicalRank);
    for (int ray = 0; ray < kRays; ++ray) {
      Cost& role = roles[ray];
      if (role == kFree && job_.rules.is_blind(brightness.data(), sorted[kTypicalRank], ray)) role = kBlind;
      for (int r = job_.rules.sheath; job_.rules.contact(r) > 0; ++r) {
        costs_.view(r, ray) = static_cast<Cost>(costs_.view(r, ray) + job_.rules.contact(r));
      }
      if (role == kFree) continue;
      std::fill_n(costs_.view.row(ray), job_.rules.radii, role == kBlind ? 0 : kCostCap);
      if (role >= 0) costs_.view(role, ray) = 0;
    }
  }

  Context& context_;
  const Job& job_;
  Image<Byte> input_;
  Image<Byte> grey_;
  cpu::Padded<Byte> polar_;
  cpu::Padded<Byte> blurred_;
  cpu::Padded<Byte> opened_;
  cpu::Padded<std::uint16_t> sums_;
  cpu::Padded<Cost> costs_;
  cpu::Padded<Cost> totals_;
};

}  // namespace

void trace_on_cpu(Context& context, const Job& job, TraceSink sink) {
  std::vector<std::unique_ptr<Worker>> workers(static_cast<std::size_t>(context.threads()));
  parallel_tasks(context, job.pullback.shape.z, [&](Index frame, int worker) {
    if (!workers[worker]) workers[worker] = std::make_unique<Worker>(context, job);
    sink(frame, workers[worker]->trace(frame));
  });
}

}  // namespace biokern::lumen
