#include "biokern/simulate/ct.hpp"
#include "support/backends.hpp"
#include "tumor/energy.hpp"
#include "tumor/hints.hpp"

namespace biokern::tumor {
namespace {

using test::refuses;
using test::same_pixels;
using testing::Contains;
using testing::HasSubstr;

Context& reference() {
  static Context context({Backend::reference});
  return context;
}

const simulate::CtPhantom& phantom() {
  static const auto made = simulate::ct(reference(), {.size = 150, .slices = 19, .slice_step_mm = 4});
  return made;
}

Prompt flat_prompt() {
  Prompt prompt = phantom().prompt;
  prompt.box->z = {9, 10};
  return prompt;
}

Result run(Context& context, const Prompt& prompt, const Options& options = {}) {
  return segment(context, phantom().image, std::array{prompt}, options);
}

Stroke dab(Seed label, Index x, Index y, Index z) { return {label, {{x, y, z, 2}, {x, y + 1, z, 2}}}; }

Stroke object_dab() { return dab(Seed::object, phantom().prompt.box->x.begin + 3, 71, 9); }
Stroke background_dab() { return dab(Seed::background, 52, 73, 10); }

/// The graph's planes on the host, side by side in one vector; edges that leave the box are left out.
std::vector<Capacity> capacities(Context& context, Shape shape, const Options& options) {
  Image<float> image = test::random_image<float>(shape, 200);
  image.spacing_mm = {0.7, 0.8, 1.1};
  const Prompt prompt{Box::whole(shape), {{Seed::object, {{shape.x / 2, shape.y / 2, shape.z / 2, 1}}}}, {}};
  Image<Hint> hints = mark_seeds(context, prompt, *prompt.box, false);
  spread_across_slices(hints, prompt, *prompt.box, {1, 1, 1});
  if (hints[0] != kObject) hints[0] = kPadding;
  const auto graph = Energy(context, image, hints, true, options).graph(hints);
  maxflow::Solver solver(context, graph.view());
  std::vector<Capacity> all;
  for (const auto& plane : solver.residuals()) all.insert(all.end(), plane.begin(), plane.end());
  all.push_back(static_cast<Capacity>(solver.solve().flow));
  return all;
}

void check_graphs(Context& context) {
  for (const Shape shape : {Shape{1, 1}, Shape{3, 40}, Shape{141, 9}, Shape{17, 5, 2}, Shape{19, 12, 7}}) {
    for (const Method method : {Method::best, Method::paper}) {
      const Options options{.method = method, .neighbours = shape.z == 2 ? std::optional(26) : std::nullopt};
      EXPECT_EQ(capacities(context, shape, options), capacities(reference(), shape, options)) << to_string(shape);
    }
  }
}

void check_masks(Context& context) {
  for (const Prompt& prompt : {phantom().prompt, flat_prompt()}) {
    for (const Options& options : {Options{}, Options{.method = Method::paper}, Options{.preset = Preset::brain}}) {
      EXPECT_TRUE(same_pixels(run(context, prompt, options).mask, run(reference(), prompt, options).mask));
    }
  }
}

void check_corrections(Context& context) {
  Session session(context, phantom().image, phantom().prompt);
  const auto first = Image<std::uint8_t>::copy_of(session.lesion().mask);
  for (const Stroke& stroke : {object_dab(), background_dab()}) {
    const Lesion& lesion = session.correct(stroke);
    const Result replayed = run(reference(), session.prompt());
    EXPECT_TRUE(same_pixels(lesion.mask, replayed.lesions[0].mask));
    EXPECT_EQ(replayed.mask(stroke.runs[0].x, stroke.runs[0].y, stroke.runs[0].z), stroke.label == Seed::object);
  }
  EXPECT_FALSE(same_pixels(session.lesion().mask, first));
  EXPECT_THAT([&] { session.correct(dab(Seed::object, 0, 0, 0)); }, refuses("no pixel in the box"));
  session.undo();
  EXPECT_TRUE(same_pixels(session.undo().mask, first));
  EXPECT_THAT([&] { session.undo(); }, refuses("no correction"));
}

TEST(Tumor, FindsThePhantomsTumour) {
  const auto dice = [](const Prompt& prompt, const Options& options) {
    return compare(reference(), run(reference(), prompt, options), phantom().truth).dice;
  };
  (void)reference().take_warnings();
  EXPECT_GT(dice(phantom().prompt, {}), 0.88);
  EXPECT_GT(dice(flat_prompt(), {}), 0.9);
  EXPECT_THAT(reference().take_warnings(), testing::IsEmpty());
  EXPECT_GT(dice(phantom().prompt, {.neighbours = 26}), 0.88);
  EXPECT_GT(dice(flat_prompt(), {.method = Method::paper}), 0.75);
}

TEST(Tumor, PaperModeBuildsThePapersGraph) {
  // Half of the pixels are 0 and half 10, so the variance is 25; the rim holds 8 of the first and 6 of the second.
  Image<float> image({4, 5});
  for (Index i = 0; i < image.size(); ++i) image[i] = i % 4 >= 2 ? 10 : 0;
  std::swap(image(2, 0), image(1, 3));
  const Prompt prompt{Box::whole(image.shape()), {{Seed::object, {{2, 2, 0, 1}}}}, {}};
  const Image<Hint> hints = mark_seeds(reference(), prompt, *prompt.box, false);
  const auto graph = Energy(reference(), image, hints, true, {.method = Method::paper}).graph(hints);
  const auto pr = [](double share) { return 0.99 * share + 0.01 / 32; };
  EXPECT_NEAR(graph.terminal(2, 1), 1024 * std::log(pr(1) / pr(6.0 / 14)), 1);
  EXPECT_NEAR(graph.terminal(1, 1), 1024 * std::log(pr(0) / pr(8.0 / 14)), 1);
  EXPECT_EQ(graph.terminal(2, 2), 1 + 4 * 1024);
  EXPECT_EQ(graph.terminal(0, 2), -1 - 4 * 1024);
  EXPECT_NEAR(graph.forward[0](1, 1), 1024 * std::exp(-100.0 / (2 * 25)), 1);
  EXPECT_EQ(graph.forward[1](1, 1), 1024);
}

TEST(Tumor, AssumesNoIntensityScaleOrPolarity) {
  auto scaled = Image<float>::copy_of(phantom().image);
  for (float& value : scaled) value = 7 - value / 300;
  const Result other = segment(reference(), scaled, std::array{phantom().prompt});
  EXPECT_GT(compare(other.mask, run(reference(), phantom().prompt).mask).dice, 0.995);
}

TEST(Tumor, PaddingIsBackgroundWhateverItsValue) {
  const auto with_padding = [](float value) {
    auto image = Image<float>::copy_of(phantom().image);
    for (Index y = 0; y < image.shape().y; ++y) std::fill_n(image.row(y, 9), 42, value);
    return segment(reference(), image, std::array{flat_prompt()}, {.padding = value}).mask;
  };
  EXPECT_TRUE(same_pixels(with_padding(-3024), with_padding(30000)));
  EXPECT_EQ(with_padding(-3024)(41, 71, 9), 0);
}

TEST(Tumor, StrokesAloneSeparateTwoRegions) {
  Image<float> image({40, 30});
  Image<Seed> seeds(image.shape());
  for (Index i = 0; i < image.size(); ++i) image[i] = i % 40 < 15 ? 9 : 2;
  seeds(3, 3) = Seed::object;
  EXPECT_THAT([&] { (void)segment(reference(), image, seeds, {}); }, refuses("neither a box nor a background"));
  seeds(30, 9) = Seed::background;
  EXPECT_EQ(segment(reference(), image, seeds, {}, {.method = Method::paper}).lesions[0].measurements.voxels, 15 * 30);
  EXPECT_NEAR(segment(reference(), image, seeds, {}).lesions[0].measurements.voxels, 15 * 30, 30);
}

TEST(Tumor, ADiameterIsEnough) {
  const Measurements found = run(reference(), phantom().prompt).lesions[0].measurements;
  const Prompt prompt =
      prompt_from_diameter(phantom().image.shape(), phantom().image.spacing_mm, found.diameter_from, found.diameter_to);
  EXPECT_GT(compare(run(reference(), prompt).mask, phantom().truth).dice, 0.85);
}

TEST(Tumor, OverlapsGoToTheEarlierLesion) {
  const Result both = segment(reference(), phantom().image, std::array{flat_prompt(), phantom().prompt});
  for (const int number : {1, 2})
    EXPECT_EQ(both.lesions[number - 1].measurements.voxels, std::ranges::count(both.mask, number));
  EXPECT_EQ(both.mask(49, 71, 9), 1);
  EXPECT_EQ(both.mask(49, 71, 10), 2);
}

TEST(Tumor, WarnsOfATightBoxAndOfACollapse) {
  Context context({Backend::cpu});
  Prompt tight = flat_prompt();
  tight.box->x.begin += 7;
  (void)run(context, tight);
  EXPECT_THAT(context.take_warnings(), Contains(::testing::Field(&Warning::code, "touches_box")));
  (void)run(context, flat_prompt(), {.region_weight = 0});
  EXPECT_THAT(context.take_warnings(), Contains(::testing::Field(&Warning::code, "little_growth")));
}

TEST(Tumor, RefusesWhatItCannotUse) {
  const auto attempt = [](const Prompt& prompt, const Options& options = {}) {
    return [=] { (void)run(reference(), prompt, options); };
  };
  EXPECT_THAT(attempt({Box{{0, 151}, {0, 9}}, {}, {}}), refuses("x=0:151"));
  EXPECT_THAT(attempt({Box{{0, 9}, {0, 9}}, phantom().prompt.strokes, {}}), refuses("holds no object seed"));
  EXPECT_THAT(attempt({Box{{0, 9}, {0, 9}}, {dab(Seed::object, 149, 0, 0)}, {}}), refuses("does not lie in"));
  EXPECT_THAT(attempt(flat_prompt(), {.neighbours = 6}), refuses("4 or 8"));
  EXPECT_THAT(attempt(flat_prompt(), {.region_weight = -1}), refuses("region-weight"));
  EXPECT_THAT([] { (void)segment(reference(), phantom().image, Image<Seed>({8, 8}), {}); }, refuses("seeds is 8x8"));
  auto holed = Image<float>::copy_of(phantom().image);
  holed(50, 70, 9) = std::nanf("");
  EXPECT_THAT([&] { (void)segment(reference(), holed, std::array{flat_prompt()}); }, refuses("x=50, y=70, z=9"));
}

TEST(Tumor, AFlatImageFollowsTheBox) {
  const Prompt prompt{Box::whole({41, 41}), {dab(Seed::object, 20, 20, 0)}, {}};
  const Result result = segment(reference(), Image<float>({41, 41}, 3), std::array{prompt});
  EXPECT_NEAR(result.lesions[0].measurements.diameter, 0.8 * 41, 3);
}

TEST(Tumor, CpuBuildsTheReferencesGraph) { test::on_every_cpu_variant(check_graphs); }
TEST(Tumor, CpuFindsTheReferencesMask) { test::on_every_cpu_variant(check_masks); }
TEST(Tumor, CorrectionsEqualAReplay) { test::on_every_cpu_variant(check_corrections); }

TEST(Tumor, ThreadsShareALargeBox) {
  Context many({Backend::cpu}, 3);
  EXPECT_EQ(capacities(many, {90, 70, 45}, {}), capacities(reference(), {90, 70, 45}, {}));
}

using TumorCuda = test::GpuTest;

TEST_F(TumorCuda, BuildsTheReferencesGraph) { check_graphs(gpu()); }
TEST_F(TumorCuda, LargeSetOfMasks) { check_masks(gpu()); }
TEST_F(TumorCuda, LargeBoxUnderCorrection) { check_corrections(gpu()); }
TEST_F(TumorCuda, LargeBox) {
  EXPECT_EQ(capacities(gpu(), {90, 70, 45}, {}), capacities(reference(), {90, 70, 45}, {}));
}

TEST_F(TumorCuda, LeavesTheMaskOfAResidentImageOnTheGpu) {
  Image<Seed> seeds(phantom().image.shape());
  seeds(49, 71, 9) = Seed::object;
  const Result found = segment(gpu(), to_device(phantom().image), to_device(seeds), phantom().prompt.box);
  const Result wanted = segment(reference(), phantom().image, seeds, phantom().prompt.box);
  ASSERT_EQ(found.mask.memory(), Memory::device);
  EXPECT_TRUE(same_pixels(to_host(found.mask), wanted.mask));
  EXPECT_EQ(found.lesions[0].measurements.volume_mm3, wanted.lesions[0].measurements.volume_mm3);
}

}  // namespace
}  // namespace biokern::tumor
