// One frame after another, one step after another.
#include "lumen/backends.hpp"
#include "lumen/echo.hpp"
#include "lumen/reference/path.hpp"

namespace biokern::lumen {
namespace {

template <class T, class Formula>
Image<T> tabulate(Shape shape, Formula formula) {
  Image<T> image(shape);
  for (int y = 0; y < shape.y; ++y) {
    for (int x = 0; x < shape.x; ++x) image(x, y) = static_cast<T>(formula(x, y));
  }
  return image;
}

int at(const Image<Byte>& polar, int radius, int ray) {
  return radius >= 0 && radius < polar.shape().x ? polar(radius, (ray + kRays) % kRays) : 0;
}

int sum(const Image<Byte>& polar, int first, int count, int ray) {
  int total = 0;
  for (int radius = first; radius < first + count; ++radius) total += at(polar, radius, ray);
  return total;
}

Image<Byte> to_grey(const Job& job, const Byte* rgb) {
  const auto width = static_cast<int>(job.pullback.shape.x);
  const auto height = static_cast<int>(job.pullback.shape.y);
  const auto marked = tabulate<Byte>({width, height}, [&](int x, int y) {
    const Byte* p = rgb + 3 * (Index{y} * width + x);
    return grey_of(p[0], p[1], p[2], job.overlay);
  });
  return tabulate<Byte>(marked.shape(), [&](int x, int y) { return cleaned(marked.data(), width, height, x, y); });
}

template <class Choose>
Image<Byte> extreme(const Image<Byte>& polar, Choose choose) {
  return tabulate<Byte>(polar.shape(), [&](int radius, int ray) {
    int value = at(polar, radius, ray);
    for (int k = -kOpeningReach; k <= kOpeningReach; ++k) value = choose(value, at(polar, radius + k, ray));
    return value;
  });
}

Levels levels_of(const Rules& rules, const Image<Byte>& blurred) {
  std::array<int, 256> histogram{};
  for (int ray = 0; ray < kRays; ray += kLevelStep) {
    for (int radius = rules.blank; radius < rules.radii; radius += kLevelStep) ++histogram[blurred(radius, ray)];
  }
  return Levels::of(histogram.data());
}

void mark_shadows(const Rules& rules, const Image<Byte>& picture, std::array<Cost, kRays>& roles) {
  std::array<int, kRays> brightness{};
  for (int ray = 0; ray < kRays; ++ray) {
    for (int radius = 0; radius < rules.radii; ++radius) {
      brightness[ray] = std::max(brightness[ray], sum(picture, radius, rules.is_paper ? kBrightStretch : 1, ray));
    }
  }
  std::array<int, kRays> sorted = brightness;
  std::ranges::sort(sorted);
  for (int ray = 0; ray < kRays; ++ray) {
    if (roles[ray] == kFree && rules.is_blind(brightness.data(), sorted[kTypicalRank], ray)) roles[ray] = kBlind;
  }
}

Trace trace_frame(const Job& job, Index frame, const Byte* grey) {
  const Rules& rules = job.rules;
  const Shape shape{rules.radii, kRays};
  const auto polar = tabulate<Byte>(shape, [&](int radius, int ray) { return job.map.sample(grey, ray, radius); });
  const auto blurred = tabulate<Byte>(shape, [&](int radius, int ray) {
    const int total = binomial([&](int i) { return binomial([&](int j) { return at(polar, radius + i, ray + j); }); });
    return radius < rules.blank ? 0 : (total + 128) >> 8;
  });
  Trace trace{.levels = levels_of(rules, blurred)};
  // Levels rise with the grey value, so opening before them gives the same as after.
  const auto opened =
      rules.is_paper ? Image<Byte>::copy_of(blurred) : extreme(extreme(blurred, std::ranges::min), std::ranges::max);
  const auto picture =
      tabulate<Byte>(shape, [&](int radius, int ray) { return rules.level(trace.levels, opened(radius, ray)); });

  std::array<Cost, kRays> roles{};
  job.fill_roles(frame, roles.data());
  mark_shadows(rules, picture, roles);
  const auto costs = tabulate<Cost>(shape, [&](int radius, int ray) {
    const int inside = sum(picture, radius - rules.window, rules.window, ray);
    return Rules::cost_on(roles[ray], radius,
                          rules.cost(inside, sum(picture, radius, rules.window, ray)) + rules.contact(radius));
  });

  Image<Cost> totals({rules.radii, path_rows(kRays)});
  std::array<int, kRays> path{};
  closed_path(
      rules, totals,
      [&](int first, int rows, int start) { reference_forward(rules, costs, totals, first, rows, start); }, path);
  for (int ray = 0; ray < kRays; ++ray) {
    trace.rays[ray] = probe(rules, trace.levels, ray, blurred.row(ray), opened.row(ray), path[ray], roles[ray],
                            costs(path[ray], ray));
    if (!job.finds_echoes) continue;
    trace.echoes[ray] = echo_at(rules, trace.levels, blurred.data(), opened.data(), rules.radii, ray,
                                likeliest_echo(rules, trace.rays[ray], blurred.row(ray), opened.row(ray)));
  }
  return trace;
}

}  // namespace

void reference::trace(Context& context, const Job& job, TraceSink sink) {
  Image<Byte> scratch;
  for (Index frame = 0; frame < job.pullback.shape.z; ++frame) {
    context.check_cancelled();
    const Byte* pixels = host_frame(context, job.pullback, frame, scratch);
    sink(frame, trace_frame(job, frame, job.pullback.channels == 1 ? pixels : to_grey(job, pixels).data()));
  }
}

}  // namespace biokern::lumen
