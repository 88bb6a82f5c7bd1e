#include "biokern/simulate/pullback.hpp"

#include <cmath>
#include <complex>
#include <numbers>
#include <vector>

#include "core/parallel.hpp"
#include "core/random.hpp"

namespace biokern::simulate {
namespace {

using Place = std::complex<double>;
constexpr double kTurn = 2 * std::numbers::pi;
constexpr double kSheathMm = 0.45;
constexpr double kGuideMm = 0.9;
constexpr double kWireMm = 0.17;
constexpr double kStrutMm = 0.04;
/// Beyond those of the frames' speckle.
constexpr std::uint64_t kShapeStream = 1U << 20U;
/// The grid on which echoes are drawn before scan conversion.
constexpr int kLines = 720;
constexpr double kDepthMm = 0.01;

double square(double value) { return value * value; }

/// Where a ray from the axis meets a disc; `enter` is infinite if it misses.
struct Chord {
  double enter = INFINITY;
  double leave = INFINITY;

  Chord() = default;
  Chord(Place unit, Place centre, double radius) {
    const Place along = centre / unit;
    const double reach = square(radius) - square(along.imag());
    if (reach <= 0 || along.real() + std::sqrt(reach) <= 0) return;
    enter = along.real() - std::sqrt(reach);
    leave = along.real() + std::sqrt(reach);
  }
};

/// One cross-section, with the catheter's axis at the origin.
struct Section {
  Place centre;
  double radius = 0;
  /// Of the wall's oval and three-lobed parts.
  Place oval;
  Place lobes;
  Place wire;
  std::vector<Place> struts;
  Place branch;
  double branch_half_width = 0;
  bool in_guide = false;
  double phase = 0;

  [[nodiscard]] double radius_towards(Place unit) const {
    return radius * (1 + (unit * unit * oval).real() + (unit * unit * unit * lobes).real());
  }

  [[nodiscard]] double wall_along(Place unit) const {
    double distance = radius;
    for (int pass = 0; pass < 8; ++pass) {
      const Place from_centre = unit * distance - centre;
      distance = Chord(unit, centre, radius_towards(from_centre / std::abs(from_centre))).leave;
    }
    return std::isfinite(distance) ? std::max(distance, kSheathMm) : kSheathMm;
  }

  [[nodiscard]] bool in_branch(Place p) const {
    const Place local = (p - centre) * std::conj(branch);
    return local.real() > 0 && std::abs(local.imag()) < branch_half_width;
  }
};

Section section_at(const PullbackOptions& options, int frame) {
  Random random(static_cast<std::uint64_t>(options.seed));
  const auto drift = [&](double speed) { return std::polar(1.0, random.uniform(0, kTurn) + speed * frame); };
  Section s;
  s.in_guide = frame >= options.frames - options.guide_frames;
  const double along = (frame + 0.5) / options.frames;
  s.radius = options.radius_mm * std::sqrt(1 - options.stenosis * std::exp(-square((along - 0.5) / 0.12)));
  // Each vessel's lobes wander around it in their own way.
  Random own(static_cast<std::uint64_t>(options.seed), kShapeStream);
  const auto wander = [&] {
    double angle = 0;
    for (int wave = 0; wave < 4; ++wave) {
      const double start = own.uniform(0, kTurn);
      angle += 0.4 * std::sin(start + own.uniform(0.3, 1.8) * frame * options.frame_pitch_mm);
    }
    return std::polar(1.0, angle);
  };
  s.oval = 0.07 * drift(0.03) * wander();
  s.lobes = 0.02 * drift(-0.05) * wander();
  if (s.in_guide) s = {.radius = kGuideMm, .in_guide = true};
  const Place away = drift(0.015);
  s.centre = options.eccentricity * std::max(s.radius_towards(-away) - kSheathMm - 0.01, 0.0) * away;
  const Place side = away * std::polar(1.0, 0.7 * drift(0.02).real());
  s.wire = side * std::max(0.66, 0.6 * s.wall_along(side));
  s.phase = std::arg(drift(0.4));
  const Place first_strut = drift(0.11);
  const bool is_stented = !s.in_guide && std::abs(along - 0.5) < options.stent_share / 2;
  for (int k = 0; k < options.struts && is_stented; ++k) {
    const Place unit =
        first_strut * std::polar(1.0, kTurn * (k + 0.3 * std::sin(1.7 * k + 0.5 * frame)) / options.struts);
    // Most struts lie on the wall, and every fourth stands off it.
    s.struts.push_back(s.centre + unit * (s.radius_towards(unit) - (k % 4 == 0 ? 0.2 : kStrutMm)));
  }
  for (int k = 0; k < options.branches && !s.in_guide; ++k) {
    const double offset_mm = (along - (k + 0.35) / options.branches) * options.frames * options.frame_pitch_mm;
    const double half_width = square(options.branch_width_mm / 2) - square(offset_mm);
    if (half_width <= 0) continue;
    s.branch_half_width = std::sqrt(half_width);
    s.branch = side * std::polar(1.0, k % 2 == 0 ? 2.0 : -1.6);
  }
  return s;
}

struct StrutTruth {
  int frame;
  Place face;
  double distance_mm;
  bool hidden;
};

std::vector<StrutTruth> struts_of(const Section& s, int frame) {
  std::vector<StrutTruth> truths;
  for (const Place strut : s.struts) {
    const Place unit = strut / std::abs(strut);
    const Place face = strut - kStrutMm * unit;
    const double from_centre = std::abs(face - s.centre);
    truths.push_back({frame, face, from_centre - s.radius_towards((face - s.centre) / from_centre),
                      std::abs(face) < kSheathMm || Chord(unit, s.wire, kWireMm).enter < std::abs(face)});
  }
  return truths;
}

/// Echoes along one A-line, from 0 to 1. Light fades in tissue and blood, and ends at metal.
void draw_line(const Section& s, double blood, Place unit, double wall, Random& random, std::span<float> line) {
  double metal = Chord(unit, s.wire, kWireMm).enter;
  for (const Place strut : s.struts) metal = std::min(metal, Chord(unit, strut, kStrutMm).enter);
  const double angle = std::arg(unit);
  const double fading = std::exp(-kDepthMm * (1.3 + 0.4 * std::sin(2 * angle + s.phase / 8)));
  double light = 1;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const double r = static_cast<double>(i) * kDepthMm;
    double echo = 0;
    if (r < kSheathMm) {
      echo = std::abs(r - 0.26) < 0.02 ? 0.55 : r > 0.35 ? 0.3 : 0.03;
    } else if (r >= metal) {
      echo = r < metal + 0.05 ? 1.1 : 0;
    } else if (s.in_guide && r >= wall) {
      echo = r < wall + 0.2 ? 0.7 : 0;
    } else if (r >= wall - kDepthMm / 2 && !s.in_branch(unit * r)) {
      echo = 0.75 * light * std::min((r - wall) / kDepthMm + 0.5, 1.0);
      light *= fading;
    } else if (blood > 0) {
      const double density = blood * square(std::sin(angle + 2.5 * r + s.phase));
      echo = 0.5 * density * light;
      light *= 1 - 0.6 * density * kDepthMm;
    }
    line[i] = static_cast<float>(echo * random.uniform(0.55, 1.45) + random.uniform(0.01, 0.06));
  }
}

/// Bilinear, with `line` counting A-lines and `depth` their samples.
double echo_at(const Image<float>& echoes, double line, double depth) {
  const auto first = static_cast<Index>(line);
  const auto sample = static_cast<Index>(depth);
  const auto along = [&](Index y) {
    const float* row = echoes.row(y % kLines) + sample;
    return row[0] + (row[1] - row[0]) * (depth - static_cast<double>(sample));
  };
  return along(first) + (along(first + 1) - along(first)) * (line - static_cast<double>(first));
}

}  // namespace

OptionList describe(PullbackOptions& options) {
  return {
      option("seed", options.seed, "Seed of the vessel and the speckle", at_least(0)),
      option("frames", options.frames, "Number of frames", between(1, 10000)),
      option("size", options.size, "Pixels along a side", between(64, 4096)),
      option("field", options.field_mm, "Millimetres along a side", between(3, 16)),
      option("frame-pitch", options.frame_pitch_mm, "Millimetres between frames", above(0)),
      option("radius", options.radius_mm, "Radius of the healthy lumen in millimetres", between(0.7, 4)),
      option("stenosis", options.stenosis, "Share of the area that is lost halfway along", between(0, 0.9)),
      option("eccentricity", options.eccentricity, "0 for a central catheter, 1 for one at the wall", between(0, 1)),
      option("blood", options.blood, "Density of residual blood", between(0, 1)),
      option("struts", options.struts, "Stent struts in each frame", between(0, 30)),
      option("branches", options.branches, "Side branches along the pullback", between(0, 100)),
      option("branch-width", options.branch_width_mm, "Millimetres across a branch", between(0.1, 3)),
      option("guide-frames", options.guide_frames, "Final frames inside the guide catheter", at_least(0)),
      option("a-lines", options.a_lines, "Keep frames polar, with this many A-lines; 0 for Cartesian",
             between(0, 4096)),
      option("stent-share", options.stent_share, "Share of the pullback, around its middle, that has the struts",
             between(0, 1)),
  };
}

PullbackPhantom pullback(Context& context, const PullbackOptions& options) {
  PullbackOptions checked = options;
  validate(describe(checked));
  const bool is_polar = options.a_lines > 0;
  const double pixel_mm = options.field_mm / options.size;
  const Shape shape{is_polar ? options.size / 2 : options.size, is_polar ? options.a_lines : options.size,
                    options.frames};
  PullbackPhantom phantom{Image<std::uint8_t>(shape), Image<std::uint8_t>(shape)};
  phantom.frames.spacing_mm = {pixel_mm, is_polar ? std::nullopt : std::optional(pixel_mm), options.frame_pitch_mm};
  phantom.lumen.spacing_mm = phantom.frames.spacing_mm;

  struct Polar {
    float line;
    float radius_mm;
  };
  Image<Polar> places({shape.x, shape.y});
  for (Index y = 0; y < shape.y; ++y) {
    for (Index x = 0; x < shape.x; ++x) {
      const Place pixel(static_cast<double>(x), static_cast<double>(y));
      const Place p = pixel - Place(1, 1) * ((options.size - 1) / 2.0);
      const double turns = is_polar ? pixel.imag() / options.a_lines : std::arg(p) / kTurn + 1;
      places(x, y) = {static_cast<float>(turns * kLines),
                      static_cast<float>((is_polar ? pixel.real() : std::abs(p)) * pixel_mm)};
    }
  }

  struct Truth {
    int frame;
    double area_mm2;
    bool side_branch;
    bool guide_catheter;
  };
  std::vector<std::vector<StrutTruth>> struts(static_cast<std::size_t>(options.frames));
  std::vector<Truth> truths(static_cast<std::size_t>(options.frames));
  parallel_tasks(context, options.frames, [&](Index frame, int /*worker*/) {
    const Section section = section_at(options, static_cast<int>(frame));
    Random random(static_cast<std::uint64_t>(options.seed), static_cast<std::uint64_t>(frame) + 1);
    Image<float> echoes({static_cast<Index>(options.field_mm / 2 / kDepthMm) + 3, kLines});
    std::vector<double> walls(kLines);
    Truth& truth = truths[frame] = {static_cast<int>(frame), 0, section.branch_half_width > 0, section.in_guide};
    struts[frame] = struts_of(section, static_cast<int>(frame));
    for (int line = 0; line < kLines; ++line) {
      const Place unit = std::polar(1.0, kTurn * line / kLines);
      walls[line] = section.wall_along(unit);
      truth.area_mm2 += square(walls[line]) * kTurn / kLines / 2;
      draw_line(section, options.blood, unit, walls[line], random, {echoes.row(line), echoes.row(line + 1)});
    }
    for (Index i = 0; i < places.size(); ++i) {
      const auto [line, radius_mm] = places[i];
      if (radius_mm > options.field_mm / 2) continue;
      const double echo = echo_at(echoes, line, radius_mm / kDepthMm);
      phantom.frames.row(0, frame)[i] = static_cast<std::uint8_t>(std::min(220 * echo, 255.0));
      phantom.lumen.row(0, frame)[i] = radius_mm < walls[static_cast<std::size_t>(2 * line + 1) / 2 % kLines] ? 1 : 0;
    }
  });
  phantom.truth.add("frame", truths, &Truth::frame);
  phantom.truth.add("area_mm2", truths, &Truth::area_mm2);
  phantom.truth.add("side_branch", truths, &Truth::side_branch);
  phantom.truth.add("guide_catheter", truths, &Truth::guide_catheter);
  std::vector<StrutTruth> all;
  for (const auto& some : struts) all.insert(all.end(), some.begin(), some.end());
  phantom.struts.add("frame", all, &StrutTruth::frame);
  phantom.struts.add("degrees", all,
                     [](const StrutTruth& one) { return std::fmod(std::arg(one.face) / kTurn * 360 + 360, 360); });
  phantom.struts.add("radius_mm", all, [](const StrutTruth& one) { return std::abs(one.face); });
  phantom.struts.add("distance_mm", all, &StrutTruth::distance_mm);
  phantom.struts.add("hidden", all, &StrutTruth::hidden);
  return phantom;
}

Image<Rgb> as_console_export(ImageView<const std::uint8_t> frames) {
  const Shape shape = frames.shape;
  Image<Rgb> picture(shape);
  picture.spacing_mm = frames.spacing_mm;
  const Place middle(static_cast<double>(shape.x - 1) / 2, static_cast<double>(shape.y - 1) / 2);
  const auto dot_step = std::lround(1 / frames.spacing_mm.x.value_or(0.01));
  for (Index z = 0; z < shape.z; ++z) {
    for (Index y = 0; y < shape.y; ++y) {
      std::transform(frames.row(y, z), frames.row(y, z) + shape.x, picture.row(y, z), [](int grey) {
        return Rgb{static_cast<std::uint8_t>(std::min(grey * 3 / 2, 255)), static_cast<std::uint8_t>(grey * 9 / 10),
                   static_cast<std::uint8_t>(grey * grey / 800)};
      });
    }
    const Index reach = std::min(shape.x, shape.y) / 2 - 4;
    for (Index t = -reach; t <= reach; ++t) {
      const Place p = middle + std::polar(1.0, 1.1) * static_cast<double>(t);
      const Index half = t % dot_step == 0 ? 2 : 0;
      for (Index y = -half; y <= half; ++y) {
        std::fill_n(&picture(std::lround(p.real()) - half, std::lround(p.imag()) + y, z), 2 * half + 1,
                    t < 0 ? Rgb{90, 200, 230} : Rgb{230, 230, 90});
      }
    }
  }
  return picture;
}

}  // namespace biokern::simulate
