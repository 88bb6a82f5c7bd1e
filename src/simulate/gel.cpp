#include "biokern/simulate/gel.hpp"

#include "core/random.hpp"

namespace biokern::simulate {
namespace {

constexpr double kGround = 45000;

std::vector<GelSpot> place_spots(const GelOptions& options, Random& random) {
  const auto size = static_cast<double>(options.size);
  const Index wanted = options.spots.value_or(std::llround(2000 * size * size / (2048 * 2048)));
  const double margin = std::min(5 * options.spot_sigma, size / 2);
  std::vector<GelSpot> spots;
  // The spots by the square that they lie in. No spot crowds one beyond the squares next to its own.
  const double side = 13 * options.spot_sigma;
  const auto square_of = [&](double place) { return static_cast<Index>(place / side + 2); };
  const Index across = square_of(size) + 3;
  std::vector<std::vector<GelSpot>> squares(across * across);
  const auto add = [&](const GelSpot& spot) {
    spots.push_back(spot);
    squares[square_of(spot.y) * across + square_of(spot.x)].push_back(spot);
  };
  for (int misses = 0; std::ssize(spots) < wanted && misses < 1000;) {
    const double sigma = options.spot_sigma * random.uniform(0.6, 1.4);
    const GelSpot spot{random.uniform(margin, size - margin), random.uniform(margin, size - margin),
                       sigma * random.uniform(0.8, 1.5), sigma, 300 * std::pow(80, random.uniform())};
    const auto is_near = [&](const GelSpot& other) {
      const double reach = 3 * (spot.sigma_x + other.sigma_x);
      return std::abs(other.x - spot.x) < reach && std::hypot(other.x - spot.x, other.y - spot.y) < reach;
    };
    bool crowds = false;
    for (int i = 0; i < 9; ++i)
      crowds |= std::ranges::any_of(squares[(square_of(spot.y) + i / 3 - 1) * across + square_of(spot.x) + i % 3 - 1],
                                    is_near);
    misses = crowds ? misses + 1 : 0;
    if (crowds) continue;
    add(spot);
    if (std::ssize(spots) < wanted && random.uniform() < 0.11) {
      const double angle = random.uniform(0, 2 * std::numbers::pi);
      const double distance = random.uniform(2.8, 3.5);
      add({spot.x + distance * spot.sigma_x * std::cos(angle), spot.y + distance * sigma * std::sin(angle),
           spot.sigma_x, sigma, spot.height * random.uniform(0.6, 1)});
    }
  }
  return spots;
}

void subtract(Image<float>& image, const GelSpot& spot) {
  const auto reach = [&](double centre, double sigma) {
    return Range{std::max<Index>(0, std::llround(centre - 5 * sigma)),
                 std::min<Index>(image.shape().x, std::llround(centre + 5 * sigma) + 1)};
  };
  const Range columns = reach(spot.x, spot.sigma_x);
  const Range rows = reach(spot.y, spot.sigma_y);
  for (Index y = rows.begin; y < rows.end; ++y) {
    for (Index x = columns.begin; x < columns.end; ++x) {
      const double u = (static_cast<double>(x) - spot.x) / spot.sigma_x;
      const double v = (static_cast<double>(y) - spot.y) / spot.sigma_y;
      image(x, y) -= static_cast<float>(spot.height * std::exp(-0.5 * (u * u + v * v)));
    }
  }
}

void add_artefacts(Image<float>& image, Random& random) {
  const Index size = image.shape().x;
  for (Index i = 0; i < size / 100; ++i) {
    GelSpot streak{random.uniform(0, size), random.uniform(0, size), random.uniform(60, 200), random.uniform(2, 5),
                   random.uniform(100, 600)};
    if (i % 2 == 1) std::swap(streak.sigma_x, streak.sigma_y);
    subtract(image, streak);
  }
  for (Index i = 0; i < size * size / 10000; ++i) {
    const Index x = random.below(size - 1);
    const Index y = random.below(size - 1);
    const auto depth = static_cast<float>(random.uniform(2000, 20000));
    for (Index pixel = random.below(4); pixel >= 0; --pixel) image(x + pixel % 2, y + pixel / 2) -= depth;
  }
}

Image<float> render(const std::vector<GelSpot>& spots, const GelOptions& options, Random& random) {
  Image<float> image({options.size, options.size});
  for (const GelSpot& spot : spots) subtract(image, spot);
  if (options.artefacts) add_artefacts(image, random);
  const double phase = random.uniform(0, 2 * std::numbers::pi);
  for (Index y = 0; y < options.size; ++y) {
    const double swell = 600 * std::cos(static_cast<double>(y) / 210 + phase);
    for (Index x = 0; x < options.size; ++x) {
      const double ground = kGround + swell * std::sin(static_cast<double>(x) / 170 + phase);
      float& pixel = image(x, y);
      pixel = static_cast<float>(std::clamp(std::round(random.normal(ground + pixel, options.noise)), 0.0, 65535.0));
    }
  }
  return image;
}

}  // namespace

OptionList describe(GelOptions& options) {
  return {option("size", options.size, "Pixels along each side", between(16, 32768)),
          option("spots", options.spots, "How many spots; by default in proportion to the area", at_least(0)),
          option("spot-sigma", options.spot_sigma, "Standard deviation of a typical spot, in pixels", between(1, 100)),
          option("noise", options.noise, "Standard deviation of the noise, in counts", at_least(0)),
          option("artefacts", options.artefacts, "Add streaks and dust, unless this is set to false"),
          option("seed", options.seed, "Seed of the random numbers", at_least(0))};
}

double GelSpot::volume() const { return 2 * std::numbers::pi * sigma_x * sigma_y * height; }

Gel gel(const GelOptions& options) {
  GelOptions checked = options;
  validate(describe(checked));
  Random random(options.seed);
  std::vector<GelSpot> spots = place_spots(options, random);
  return {render(spots, options, random), std::move(spots)};
}

GelStudy gel_study(const GelOptions& options, int replicates) {
  GelOptions checked = options;
  validate(describe(checked));
  Random random(options.seed);
  GelStudy study{place_spots(options, random)};
  for (std::size_t i = 0; i < study.spots.size(); ++i)
    study.log2_fold_changes.push_back(i % 10 != 0 ? 0 : i % 20 == 0 ? 1 : -1);
  const auto size = static_cast<double>(options.size);
  for (int replicate = 0; replicate < 2 * replicates; ++replicate) {
    const double bend = replicate == 0 ? 0 : 0.01 * size;
    const std::array phases{random.uniform(0, 7), random.uniform(0, 7)};
    const double load = 0.7 * std::exp(random.normal(0, 0.15));
    std::vector<GelSpot> spots = study.spots;
    for (std::size_t i = 0; i < spots.size(); ++i) {
      spots[i].x += bend * std::sin(4 * study.spots[i].y / size + phases[0]);
      spots[i].y += bend * std::sin(4 * study.spots[i].x / size + phases[1]);
      spots[i].height *=
          load * std::exp(random.normal(0, 0.2)) * std::exp2(replicate < replicates ? 0 : study.log2_fold_changes[i]);
    }
    study.images.push_back(render(spots, options, random));
  }
  return study;
}

Table to_table(const std::vector<GelSpot>& spots) {
  Table truth;
  truth.add("x", spots, &GelSpot::x);
  truth.add("y", spots, &GelSpot::y);
  truth.add("sigma_x", spots, &GelSpot::sigma_x);
  truth.add("sigma_y", spots, &GelSpot::sigma_y);
  truth.add("height", spots, &GelSpot::height);
  truth.add("volume", spots, &GelSpot::volume);
  return truth;
}

Table to_table(const GelStudy& study) {
  Table truth = to_table(study.spots);
  truth.add("log2_fold_change", study.log2_fold_changes);
  return truth;
}

Index count_found(const std::vector<GelSpot>& truth, std::vector<std::array<double, 2>> found) {
  Index count = 0;
  for (const GelSpot& spot : truth) {
    const auto distance = [&](const auto& centre) { return std::hypot(centre[0] - spot.x, centre[1] - spot.y); };
    const auto nearest = std::ranges::min_element(found, {}, distance);
    if (nearest == found.end() || distance(*nearest) > std::max(3.0, std::min(spot.sigma_x, spot.sigma_y))) continue;
    found.erase(nearest);
    ++count;
  }
  return count;
}

}  // namespace biokern::simulate
