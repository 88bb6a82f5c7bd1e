// The outer markers wall each inner marker in, so from the watershed on every spot is a task of its own.
#include <mutex>

#include "gel/cpu/engine.hpp"
#include "gel/cpu/row_steps.hpp"
#include "gel/cpu/splitter.hpp"
#include "ops/cpu/rows.hpp"
#include "ops/planes.hpp"

namespace biokern::gel {
namespace {

using namespace ops::cpu;
using ops::Extreme;
using ops::Plane;

struct Planes {
  Plane raw;
  Plane ground;
  Plane top_hat;
};

struct Basin {
  std::vector<std::uint32_t> pixels;
  std::vector<int> parts;
  std::vector<Sums> sums;
};

Planes preprocess(Context& context, ImageView<const float> image, const Plan& plan, Quantiser& quantiser) {
  Planes planes{CpuEngine{context, image.shape}.quantise(image, plan, quantiser)};
  planes.top_hat = blur(context, median3x3(context, planes.raw), plan.taps);
  planes.ground = square_extreme(context, square_extreme(context, planes.top_hat, plan.ground_radius, Extreme::least),
                                 plan.ground_radius, Extreme::greatest);
  for_rows(context, image.shape, [&](Range rows) {
    Level* first = planes.top_hat.row(rows.begin);
    std::transform(first, planes.top_hat.row(rows.end), planes.ground.row(rows.begin), first, std::minus());
  });
  return planes;
}

std::vector<Candidate> all_candidates(Context& context, const Plane& top_hat, const Plan& plan, Level threshold) {
  const Plane greatest = square_extreme(context, top_hat, plan.peak_radius, Extreme::greatest);
  const Index width = top_hat.shape().x;
  std::vector<Candidate> all;
  std::mutex mutex;
  for_rows(context, top_hat.shape(), [&](Range rows) {
    std::vector<Candidate> found;
    cpu::find_candidates(top_hat.data(), greatest.data(), rows.begin * width, rows.size() * width, threshold, found);
    const std::scoped_lock lock(mutex);
    all.insert(all.end(), found.begin(), found.end());
  });
  return all;
}

Image<std::int32_t> seed_labels(Context& context, Shape shape, const std::vector<std::uint32_t>& markers) {
  const Image<ops::Claim> claims = nearest_sites(context, shape, markers);
  Image<std::int32_t> labels(context, shape);
  for_rows(context, shape, [&](Range rows) {
    for (Index y = rows.begin; y < rows.end; ++y) cpu::seed_row(claims, markers.data(), y, labels.row(y));
  });
  return labels;
}

/// Each marker's seeds, gathered before any thread writes to the labels.
std::vector<Basin> seeded_basins(const Image<std::int32_t>& labels, const std::vector<std::uint32_t>& markers) {
  const auto [width, height, depth] = labels.shape();
  std::vector<Basin> basins(markers.size());
  for (std::size_t i = 0; i < markers.size(); ++i) {
    for (int neighbour = 0; neighbour < 9; ++neighbour) {
      const Index x = markers[i] % width + neighbour % 3 - 1;
      const Index y = markers[i] / width + neighbour / 3 - 1;
      if (x >= 0 && y >= 0 && x < width && y < height && labels(x, y) == labels[markers[i]])
        basins[i].pixels.push_back(y * width + x);
    }
  }
  return basins;
}

void grow_and_split(Context& context, const Planes& planes, Image<std::int32_t>& labels, std::vector<Basin>& basins) {
  const Plane relief = sobel(context, planes.top_hat);
  const auto width = static_cast<std::uint32_t>(labels.shape().x);
  parallel_for(context, std::ssize(basins), 16, [&](Range part) {
    BasinGrower grower;
    Mask mask;
    Splitter splitter;
    for (auto& [pixels, parts, sums] : std::span(basins).subspan(part.begin, part.size())) {
      grower.grow(relief, labels, pixels);
      mask.assign(pixels, width);
      sums.resize(splitter.split(mask, parts));
      for (std::size_t i = 0; i < pixels.size(); ++i) {
        const std::uint32_t pixel = pixels[i];
        sums[parts[i]].add(pixel % width, pixel / width, planes.raw[pixel], planes.ground[pixel],
                           planes.top_hat[pixel]);
      }
    }
  });
}

}  // namespace

Detection cpu::detect_paper(Context& context, ImageView<const float> image, const Plan& plan) {
  const Shape shape = image.shape;
  Detection detection;
  const Planes planes = preprocess(context, image, plan, detection.quantiser);
  detection.floor = find_floor(plan, sample_of(planes.top_hat));
  const auto markers =
      choose_markers(plan, shape, all_candidates(context, planes.top_hat, plan, detection.floor.threshold));
  context.progress("detecting spots", 0.3);

  Image<std::int32_t>& labels = detection.labels = seed_labels(context, shape, markers);
  std::vector<Basin> basins = seeded_basins(labels, markers);
  grow_and_split(context, planes, labels, basins);

  for_rows(context, shape, [&](Range rows) { std::fill(labels.row(rows.begin), labels.row(rows.end), 0); });
  for (const auto& [pixels, parts, sums] : basins) {
    for (std::size_t i = 0; i < pixels.size(); ++i)
      labels[pixels[i]] = static_cast<int>(detection.sums.size()) + parts[i] + 1;
    detection.sums.insert(detection.sums.end(), sums.begin(), sums.end());
  }
  return detection;
}

}  // namespace biokern::gel
