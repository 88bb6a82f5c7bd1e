#include "lumen/phantoms.hpp"

namespace biokern::lumen {
namespace {

/// Odd sizes, with a blank frame and one of noise among frames of every difficulty.
struct Cases {
  Image<std::uint8_t> grey =
      phantom_of(
          {.frames = 5, .size = 251, .field_mm = 6.3, .eccentricity = 0.9, .blood = 0.6, .struts = 7, .branches = 1})
          .frames;
  Image<Rgb> colour;
  Image<Rgb> neutral{grey.shape()};
  Corrections corrections{.pins = {{0, {200, 110}}, {4, {60, 30}}}};

  Cases() {
    std::fill(grey.row(0, 1), grey.row(0, 2), 0);
    std::ranges::copy(test::random_image<std::uint8_t>({251, 251}, 256), grey.row(0, 3));
    colour = simulate::as_console_export(grey);
    neutral.spacing_mm = grey.spacing_mm;
    for (Index i = 0; i < grey.size(); ++i) neutral[i] = i % 97 < 2 ? Rgb{0, 200, 0} : Rgb{grey[i], grey[i], grey[i]};
  }

  [[nodiscard]] std::vector<Result> run(Context& context) const {
    std::vector<Result> results;
    results.push_back(segment(context, grey.view(), {.method = Method::paper}));
    results.push_back(segment(context, colour.view().crop({{3, 250}, {0, 249}, {0, 5}}), {.stent = true}, corrections));
    results.push_back(
        segment(context, neutral.view().slices({0, 1}), {.pixel_size_mm = 0.0205, .sheath_radius_mm = 0.15}));
    results.push_back(
        segment(context, grey.view().slices({3, 5}), {.centre = Point{100, 128}, .sheath_radius_mm = 0.64}));
    return results;
  }

  void expect_as_reference(Context& context) const {
    static const std::vector<Result> expected = [this] {
      Context reference({Backend::reference});
      return run(reference);
    }();
    ASSERT_FALSE(expected[1].stent.value_or(Stent{}).struts.empty());
    const std::vector<Result> results = run(context);
    for (std::size_t i = 0; i < results.size(); ++i) EXPECT_TRUE(identical(results[i], expected[i])) << "case " << i;
  }
};

/// The frames of `source` again and again.
Pullback repeated(const Image<std::uint8_t>& source, Index count) {
  const Shape shape = source.shape();
  const auto read = [&source, shape](Index frame, std::uint8_t* pixels) {
    std::copy_n(source.row(0, frame % shape.z), shape.x * shape.y, pixels);
  };
  return {{shape.x, shape.y, count}, 1, read, source.spacing_mm};
}

TEST(LumenCpu, IsIdenticalToTheReference) {
  const Cases cases;
  test::on_every_cpu_variant([&](Context& context) { cases.expect_as_reference(context); });
}

TEST(LumenCpu, FramesReadOnDemandGiveTheSame) {
  const Cases cases;
  Context context({Backend::cpu}, 3);
  EXPECT_TRUE(identical(segment(context, repeated(cases.grey, 5)), segment(context, cases.grey.view())));
}

class LumenCuda : public test::GpuTest {};

TEST_F(LumenCuda, IsIdenticalToTheReference) { Cases().expect_as_reference(gpu()); }

TEST_F(LumenCuda, TakesFramesInGpuMemory) {
  const Cases cases;
  const Image<std::uint8_t> resident = to_device(cases.grey);
  for (const Box& box : {Box{{0, 251}, {0, 251}, {0, 1}}, Box{{2, 251}, {1, 250}, {3, 5}}}) {
    EXPECT_TRUE(identical(segment(gpu(), resident.view().crop(box)), segment(gpu(), cases.grey.view().crop(box))));
  }
  EXPECT_TRUE(identical(segment(gpu(), to_device(cases.colour).view()), segment(gpu(), cases.colour.view())));
}

TEST_F(LumenCuda, LargePullbacksRunInBatches) {
  const Cases cases;
  Context cpu({Backend::cpu});
  const Corrections corrections{.pins = {{400, {200, 110}}}};
  const Pullback pullback = repeated(cases.grey, 403);
  const Result expected = segment(cpu, pullback, {}, corrections);
  EXPECT_TRUE(identical(segment(gpu(), pullback, {}, corrections), expected));

  Image<std::uint8_t> frames(pullback.shape);
  frames.spacing_mm = pullback.spacing_mm;
  for (Index z = 0; z < pullback.shape.z; ++z) pullback.read(z, frames.row(0, z));
  EXPECT_TRUE(identical(segment(gpu(), to_device(frames).view(), {}, corrections), expected));
}

}  // namespace
}  // namespace biokern::lumen
