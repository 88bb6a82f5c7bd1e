#include "tumor/locate.hpp"

#include "core/host_copy.hpp"
#include "tumor/look.hpp"

namespace biokern::tumor {
namespace {

/// The windows' sides, in the finest pixels: each is twice the last.
constexpr double kLeastSide = 16;
constexpr double kMargin = 0.3;
constexpr double kUnlikelyWidthMm = 150;

struct Candidate {
  /// The lesion's, in the scan's voxels.
  Span bounds;
  double score = 0;
};

double volume_of(const Span& span) {
  double volume = 1;
  for (int i = 0; i < 3; ++i) volume *= std::max(0.0, span.high[i] - span.low[i]);
  return volume;
}

double overlap(const Span& a, const Span& b) {
  Span both;
  for (int i = 0; i < 3; ++i) {
    both.low[i] = std::max(a.low[i], b.low[i]);
    both.high[i] = std::min(a.high[i], b.high[i]);
  }
  return 2 * volume_of(both) / (volume_of(a) + volume_of(b));
}

Span joined(Span span, const Span& other) {
  for (int i = 0; i < 3; ++i) {
    span.low[i] = std::min(span.low[i], other.low[i]);
    span.high[i] = std::max(span.high[i], other.high[i]);
  }
  return span;
}

class Search {
 public:
  Search(Context& context, const Scan& scan, std::span<const Stroke> strokes, std::optional<double> padding)
      : context_(context), scan_(scan), padding_(padding), grid_(network(scan.pixels.shape.z > 1).grid) {
    for (const Stroke& stroke : strokes) {
      for (const PixelRun& run : stroke.runs) {
        auto& seeds = stroke.label == Seed::object ? object_ : background_;
        for (Index x = run.x; x < run.x + run.length; ++x) seeds.push_back({x, run.y, run.z});
        if (stroke.label != Seed::object) continue;
        const Span painted = Span::of({{run.x, run.x + run.length}, {run.y, run.y + 1}, {run.z, run.z + 1}});
        seeded = std::ssize(seeds) == run.length ? painted : joined(seeded, painted);
      }
    }
  }

  /// With room around `bounds` and the seeds.
  [[nodiscard]] Box around(const Span& bounds) const {
    return joined(bounds, seeded).widened(kMargin, {0.5, 0.5, 0.5}).voxels(scan_.pixels.shape);
  }

  [[nodiscard]] std::optional<Candidate> examine(const Box& window) const {
    const Frame frame = Frame::acquired(window.shape(), scan_.pixels.spacing_mm, scan_.placement);
    const Box whole = Box::whole(frame.shape());
    const auto within = [&](const std::vector<Voxel>& seeds) {
      std::vector<Voxel> inside;
      for (const auto& [x, y, z] : seeds) {
        if (window.x.contains(x) && window.y.contains(y) && window.z.contains(z))
          inside.push_back(frame.turned(Voxel{x - window.x.begin, y - window.y.begin, z - window.z.begin}));
      }
      std::ranges::sort(inside);
      return inside;
    };
    const Image<float> pixels = thinned(window, frame);
    const std::vector<Voxel> cells = seed_cells(within(object_), whole, grid_);
    const Network& suited = network_for(window.shape(), scan_.pixels.spacing_mm, grid_.z > 1);
    const Look seen = look(context_, suited, {std::array{pixels.view()}, Box::whole(pixels.shape()), cells});
    const Outline outline = outline_of(seen.odds, cells);
    if (!outline.bounds) return {};

    const auto share_inside = [&](std::span<const Voxel> some) {
      const auto count =
          std::ranges::count_if(some, [&](const Voxel& p) { return outline.mask(p[0], p[1], p[2]) != 0; });
      return static_cast<double>(count) / std::max(1.0, static_cast<double>(some.size()));
    };
    const double obedience = share_inside(cells) * (1 - share_inside(seed_cells(within(background_), whole, grid_)));
    const Span turned = Span::of(*outline.bounds).moved(cells_to_voxels(grid_, whole));
    const Vector3 a = frame.restored(turned.low);
    const Vector3 b = frame.restored(turned.high);
    const Vector3 corner{static_cast<double>(window.x.begin), static_cast<double>(window.y.begin),
                         static_cast<double>(window.z.begin)};
    return Candidate{joined({a, a}, {b, b}).moved({corner}),
                     (0.01 + obedience) * probability(seen.presence) * std::pow(1 - outline.doubt, 4)};
  }

  /// Around the object seeds.
  Span seeded;

 private:
  /// At most three voxels for each cell along an axis, so that a window as large as the scan costs little. Padding and
  /// NaN become the darkest value.
  [[nodiscard]] Image<float> thinned(const Box& window, const Frame& frame) const {
    Image<float> copy;
    const ImageView<const float> source = on_host(context_, scan_.pixels.crop(window), copy);
    const Shape full = frame.shape();
    const Shape shape{std::min(full.x, 3 * grid_.x), std::min(full.y, 3 * grid_.y), std::min(full.z, 3 * grid_.z)};
    const auto picked = [](Index i, Index kept, Index all) { return (2 * i + 1) * all / (2 * kept); };
    const auto is_real = [&](float value) {
      return std::abs(value) < 1e37F && (!padding_ || value != static_cast<float>(*padding_));
    };
    Image<float> pixels(shape);
    float darkest = 1e37F;
    maxflow::for_each_node(Box::whole(shape), [&](Index x, Index y, Index z) {
      const Voxel p =
          frame.restored(Voxel{picked(x, shape.x, full.x), picked(y, shape.y, full.y), picked(z, shape.z, full.z)});
      const float value = pixels(x, y, z) = source(p[0], p[1], p[2]);
      if (is_real(value)) darkest = std::min(darkest, value);
    });
    std::ranges::replace_if(pixels, std::not_fn(is_real), darkest);
    return pixels;
  }

  Context& context_;
  const Scan& scan_;
  std::optional<double> padding_;
  Shape grid_;
  std::vector<Voxel> object_;
  std::vector<Voxel> background_;
};

}  // namespace

Located locate(Context& context, const Scan& scan, std::span<const Stroke> strokes, std::optional<double> padding) {
  const Search search(context, scan, strokes, padding);
  const Shape shape = scan.pixels.shape;
  const Vector3 steps = relative_spacing(scan.pixels.spacing_mm);
  const double finest = shape.z > 1 ? std::ranges::min(steps) : std::min(steps[0], steps[1]);
  const Vector3 middle = search.seeded.middle();
  double side = kLeastSide * finest;
  for (int i = 0; i < 3; ++i) side = std::max(side, 1.5 * steps[i] * (search.seeded.high[i] - search.seeded.low[i]));
  const auto cube = [&] {
    const auto half = [&](int axis) { return std::max(side / 2 / steps[axis], 2.0); };
    return Span{middle, middle}.widened(0, {half(0), half(1), half(2)}).voxels(shape);
  };
  const Box smallest = cube();

  // What a window shows counts if a box fitted to it shows the same.
  std::vector<Candidate> candidates;
  for (Box window; window != Box::whole(shape); side *= 2) {
    window = cube();
    const auto rough = search.examine(window);
    auto fitted = rough ? search.examine(search.around(rough->bounds)) : std::nullopt;
    if (!fitted) continue;
    fitted->score *= overlap(rough->bounds, fitted->bounds) * std::sqrt(rough->score);
    candidates.push_back(*fitted);
  }
  if (candidates.empty()) return {smallest, true};
  // A whole organ or limb looks like a lesion too, but lesions are seldom so large.
  const auto& pixel_mm = scan.pixels.spacing_mm.x;
  const double unlikely = pixel_mm ? kUnlikelyWidthMm / *pixel_mm : static_cast<double>(std::max(shape.x, shape.y)) / 2;
  const Candidate chosen = std::ranges::max(candidates, {}, [&](const Candidate& candidate) {
    const Span& bounds = candidate.bounds;
    const auto along = [&](int axis) { return (bounds.high[axis] - bounds.low[axis]) * steps[axis]; };
    return candidate.score / (1 + std::pow(std::max({along(0), along(1), along(2)}) / unlikely, 4));
  });
  return {search.around(chosen.bounds), std::ranges::any_of(candidates, [&](const Candidate& other) {
            return other.score > 0.7 * chosen.score && overlap(other.bounds, chosen.bounds) < 0.5;
          })};
}

}  // namespace biokern::tumor
