#include "report/strain.hpp"

#include <fmt/core.h>

#include <cmath>

namespace biokern::report {
namespace {

constexpr Index kLegendHeight = 58;
constexpr Index kLeastWidth = 260;

/// Two neighbouring nodes, and a position's share of the way from the first to the second.
struct Between {
  Index low = 0;
  Index high = 0;
  double share = 0;
  bool is_covered = false;

  Between(const std::vector<Index>& nodes, double step, double position) {
    const double place = (position - static_cast<double>(nodes.front())) / step;
    const auto last = static_cast<double>(nodes.size() - 1);
    is_covered = place >= -0.5 && place <= last + 0.5;
    low = static_cast<Index>(std::clamp(place, 0.0, last));
    high = std::min<Index>(low + 1, std::ssize(nodes) - 1);
    share = std::clamp(place - static_cast<double>(low), 0.0, 1.0);
  }
  [[nodiscard]] Index nearest() const { return share < 0.5 ? low : high; }
  [[nodiscard]] double mix(double first, double second) const { return first + share * (second - first); }
};

double rescale(double position, Index from, Index to) {
  return (position + 0.5) * static_cast<double>(to) / static_cast<double>(from) - 0.5;
}

}  // namespace

Elastogram::Elastogram(ImageView<const std::uint8_t> b_mode, const strain::Result& result, Index size)
    : result_(result), frame_(b_mode.shape) {
  const auto [line_mm, sample_mm, unused] = result.spacing_mm;
  const double aspect = line_mm && sample_mm
                            ? *line_mm * static_cast<double>(frame_.x) / (*sample_mm * static_cast<double>(frame_.y))
                            : 1;
  const auto side = [&](double share) {
    return std::max<Index>(std::lround(static_cast<double>(size) * std::min(share, 1.0)), 1);
  };
  b_mode_ = resize(b_mode, side(aspect), side(1 / aspect));
  if (result.settings.sector_degrees) fan_.emplace(result, frame_, size);
}

Elastogram::Scale Elastogram::scale_for(const Image<float>& field, std::string title, double factor) const {
  std::vector<float> values;
  for (Index i = 0; i < field.size(); ++i) {
    if (result_.valid[i] != 0 && std::isfinite(field[i])) values.push_back(field[i]);
  }
  if (values.empty()) return {std::move(title) + ": no valid node", {0, 0}};
  return {std::move(title), auto_window({values.data(), {std::ssize(values), 1}}, 0.02), factor};
}

Picture Elastogram::draw(const Image<float>& field, const Scale& scale) const {
  const Shape shape = b_mode_.shape();
  Picture picture = Picture::copy_of(b_mode_);
  const double range = std::max<double>(scale.window.white - scale.window.black, 1e-12);
  std::array<Rgb, 256> colours{};
  for (int i = 0; i < 256; ++i) colours[i] = sequential_colour(i / 255.0);
  std::vector<Between> columns;
  columns.reserve(shape.x);
  for (Index x = 0; x < shape.x; ++x) {
    columns.emplace_back(result_.lines, result_.settings.step.lateral,
                         rescale(static_cast<double>(x), shape.x, frame_.x));
  }
  std::vector<double> levels(field.shape().x);
  for (Index y = 0; y < shape.y; ++y) {
    const Between row(result_.samples, result_.settings.step.axial, rescale(static_cast<double>(y), shape.y, frame_.y));
    if (!row.is_covered) continue;
    for (Index i = 0; i < field.shape().x; ++i) {
      levels[i] = (row.mix(field(i, row.low), field(i, row.high)) - scale.window.black) / range * 255;
    }
    for (Index x = 0; x < shape.x; ++x) {
      const Between& column = columns[x];
      if (!column.is_covered || (scale.hides_invalid && result_.valid(column.nearest(), row.nearest()) == 0)) continue;
      const double level = column.mix(levels[column.low], levels[column.high]);
      if (!std::isfinite(level)) continue;
      picture(x, y) = blend(picture(x, y), colours[static_cast<int>(std::clamp(level + 0.5, 0.0, 255.0))], 0.72);
    }
  }
  if (fan_) picture = fan_->convert(picture);
  Picture whole({std::max(picture.shape().x, kLeastWidth), picture.shape().y + kLegendHeight}, kInk);
  paste(whole, picture, 0, 0);
  draw_legend(whole, scale);
  return whole;
}

void Elastogram::draw_legend(Picture& picture, const Scale& scale) const {
  constexpr Index kMargin = 10;
  constexpr double kText = 15;
  const Index top = picture.shape().y - kLegendHeight + 26;
  const Index width = picture.shape().x - 2 * kMargin;
  const auto right = static_cast<double>(kMargin + width);
  const auto y = static_cast<double>(top);
  draw_text(picture, {kMargin, y - 20}, scale.title, kWhite, kText);
  if (scale.window.black != scale.window.white) {
    for (Index x = 0; x < width; ++x) {
      const Rgb colour = sequential_colour(static_cast<double>(x) / static_cast<double>(width - 1));
      for (Index row = top; row < top + 10; ++row) picture(kMargin + x, row) = colour;
    }
    for (const double share : {0.0, 0.5, 1.0}) {
      const double value = std::lerp(scale.window.black, scale.window.white, share) * scale.factor;
      draw_text(picture, {std::lerp(kMargin, right, share), y + 13}, fmt::format("{:.3g}", value), kWhite, kText,
                share);
    }
  }
  const auto [line_mm, sample_mm, unused] = result_.spacing_mm;
  if (!fan_ && (!line_mm || !sample_mm)) {
    draw_text(picture, {right, y - 20}, "not to scale", kWhite, kText, 1);
    return;
  }
  const auto pixels = static_cast<double>(fan_ ? fan_->shape().x : b_mode_.shape().x);
  const double width_mm = fan_ ? fan_->pixel_mm() * pixels : line_mm.value_or(0) * static_cast<double>(frame_.x);
  const double bar_mm = std::pow(10, std::floor(std::log10(width_mm / 3.5)));
  const double left = right - bar_mm / width_mm * pixels;
  draw_line(picture, {left, y - 12}, {right, y - 12}, kWhite, 3);
  draw_text(picture, {left - 6, y - 20}, fmt::format("{:g} mm", bar_mm), kWhite, kText, 1);
}

void Elastogram::mark(Picture& picture, const Box& region, std::string_view label) const {
  // A sector bends the top and the bottom.
  constexpr int kPieces = 16;
  std::vector<Point> corners;
  for (int k = 0; k < 2 * (kPieces + 1); ++k) {
    const double share = std::min(k, 2 * kPieces + 1 - k) / double{kPieces};
    const double line =
        std::lerp(static_cast<double>(region.x.begin), static_cast<double>(std::min(region.x.end, frame_.x)), share) -
        0.5;
    const double sample = static_cast<double>(std::min(k <= kPieces ? region.y.begin : region.y.end, frame_.y)) - 0.5;
    corners.push_back(
        fan_ ? fan_->pixel_at(line, sample)
             : Point{rescale(line, frame_.x, b_mode_.shape().x), rescale(sample, frame_.y, b_mode_.shape().y)});
  }
  // Dark under white shows on every colour of the scale.
  draw_polygon(picture, corners, kInk, 3.5);
  draw_polygon(picture, corners, kWhite, 1.5);
  for (const double dx : {-1, 0, 1}) {
    for (const double dy : {-1, 0, 1}) draw_text(picture, {corners[0].x + dx, corners[0].y - 19 + dy}, label, kInk, 15);
  }
  draw_text(picture, {corners[0].x, corners[0].y - 19}, label, kWhite, 15);
}

Picture add_pair(Page& page, ImageView<const float> frame, const strain::Result& result, std::span<const Box> regions) {
  page.facts({{"Valid nodes", fmt::format("{:.0f}%", 100 * result.valid_share)},
              {"Mean correlation", fmt::format("{:.3f}", result.mean_correlation)},
              {"Quality", fmt::format("{:.2f}", result.quality)}});
  const Image<std::uint8_t> b_mode = strain::b_mode(frame);
  const Elastogram large(b_mode, result, 640);
  Picture overlay = large.draw(result.axial_strain, large.scale_for(result.axial_strain, "Axial strain, %", 100));
  for (std::size_t i = 0; i < regions.size(); ++i) large.mark(overlay, regions[i], i == 0 ? "target" : "background");
  page.pictures(
      {{overlay, "Compression is negative, and stiff tissue strains least. Grey regions could not be tracked."}});
  if (!result.settings.sector_degrees)
    page.note(
        "The lines were taken as parallel. For a convex or phased probe, give --sector-angle and --apex-distance.");
  if (regions.size() == 2) {
    const strain::Contrast contrast = strain::compare(result, regions[0], regions[1]);
    page.facts({{"Target strain", fmt::format("{:.3g}%", 100 * contrast.target.mean)},
                {"Background strain", fmt::format("{:.3g}%", 100 * contrast.background.mean)},
                {"Strain ratio", fmt::format("{:.2f}", contrast.strain_ratio)},
                {"Background SNR", fmt::format("{:.1f}", contrast.background.snr)},
                {"CNR", fmt::format("{:.1f}", contrast.cnr)},
                {"Edge width",
                 std::isnan(contrast.edge_width_mm) ? "unknown" : fmt::format("{:.1f} mm", contrast.edge_width_mm)}});
    page.note(fmt::format(
        "The strain window is {} nodes, {} samples apart; a longer one raises SNR and CNR, and widens the edge.",
        result.settings.strain_window, result.settings.step.axial));
  }

  page.heading("Other fields");
  const Elastogram small(b_mode, result, 340);
  const auto map = [&](const Image<float>& field, const char* title, double factor) {
    return small.draw(field, small.scale_for(field, title, factor));
  };
  page.pictures({{map(result.axial, "Axial, samples", 1), "Displacement along the beams"},
                 {map(result.lateral, "Lateral, lines", 1), "Displacement across the beams"},
                 {small.draw(result.correlation, {"Correlation", {0.5, 1}, 1, false}), "Correlation at every node"}});
  page.pictures({{map(result.lateral_strain, "Lateral strain, %", 100), "Lateral strain"},
                 {map(result.shear_strain, "Shear, %", 100), "Shear strain; it needs both spacings"}});
  if (!result.settings.sector_degrees) return overlay;

  page.heading("In Cartesian axes");
  const strain::Cartesian fields = to_cartesian(result);
  page.pictures({{map(fields.strain_zz, "Strain zz, %", 100), "Along the central beam"},
                 {map(fields.strain_xx, "Strain xx, %", 100), "Across it"},
                 {map(fields.strain_xz, "Strain xz, %", 100), "Shear"}});
  page.pictures({{map(fields.principal_strain_min, "Least principal strain, %", 100), "The strongest compression"},
                 {map(fields.principal_strain_max, "Greatest principal strain, %", 100), "The strongest stretch"}});
  return overlay;
}

void add_sequence(Page& page, ImageView<const float> first, const strain::Result& total,
                  std::span<const strain::PairScore> pairs) {
  page.heading("The whole sequence");
  const Elastogram view(strain::b_mode(first), total, 520);
  page.pictures({{view.draw(total.axial_strain, view.scale_for(total.axial_strain, "Accumulated axial strain, %", 100)),
                  "From the first frame to the last, along the moving tissue"}});
  page.table(strain::to_table(pairs));
}

}  // namespace biokern::report
