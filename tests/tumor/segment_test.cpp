#include "biokern/simulate/ct.hpp"
#include "support/backends.hpp"
#include "tumor/energy.hpp"
#include "tumor/hints.hpp"

namespace biokern::tumor {
namespace {

using test::refuses;
using test::same_pixels;
using testing::Contains;

Context& reference() {
  static Context context({Backend::reference});
  return context;
}

/// Tests of behaviour use this, since the reference's network is slow.
Context& cpu() {
  static Context context({Backend::cpu});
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
  Look seen{test::random_image<Odds>({8, 8, 4}, 2 * kMostOdds)};
  for (Odds& odds : seen.odds) odds = static_cast<Odds>(odds - kMostOdds);
  Evidence evidence{{seen.odds, {{shape.x / 4, shape.x}, {0, shape.y}, {0, shape.z}}, shape}, 4};
  if (options.preset == Preset::brain)
    evidence.tones.emplace(test::random_image<float>({8, 8, 4}, 200), seen.odds, outline_of(seen.odds, {}).mask);
  add_pulls(hints, {{}, {}, {{Seed::object, {{0, shape.y / 2, shape.z / 2, shape.x}}}}}, evidence, {1, 1, 1});
  if (hints[0] != kObject) hints[0] = kPadding;
  const auto graph =
      Energy(context, image, hints, options.method == Method::best ? &evidence : nullptr, options).graph(hints);
  maxflow::Solver solver(context, graph.view());
  std::vector<Capacity> all;
  for (const auto& plane : solver.residuals()) all.insert(all.end(), plane.begin(), plane.end());
  all.push_back(static_cast<Capacity>(solver.solve().flow));
  return all;
}

void check_graphs(Context& context) {
  for (const Shape shape : {Shape{1, 1}, Shape{3, 40}, Shape{141, 9}, Shape{17, 5, 2}, Shape{19, 12, 7}}) {
    for (Options options : {Options{}, Options{.method = Method::paper}, Options{.preset = Preset::brain}}) {
      if (shape.z == 2) options.neighbours = 26;
      EXPECT_EQ(capacities(context, shape, options), capacities(reference(), shape, options)) << to_string(shape);
    }
  }
}

void check_masks(Context& context) {
  const auto masks = [](Context& where) {
    std::vector<Image<std::uint8_t>> all;
    all.push_back(run(where, flat_prompt()).mask);
    all.push_back(run(where, flat_prompt(), {.method = Method::paper}).mask);
    all.push_back(run(where, phantom().prompt, {.preset = Preset::brain}).mask);
    all.push_back(run(where, phantom().prompt, {.method = Method::paper}).mask);
    return all;
  };
  static const auto wanted = masks(reference());
  const auto found = masks(context);
  for (std::size_t i = 0; i < found.size(); ++i) EXPECT_TRUE(same_pixels(found[i], wanted[i])) << i;
}

void check_corrections(Context& context) {
  Session session(context, phantom().image, phantom().prompt);
  const auto first = Image<std::uint8_t>::copy_of(session.lesion().mask);
  for (const Stroke& stroke : {object_dab(), background_dab()}) {
    const Lesion& lesion = session.correct(stroke);
    const Result replayed = run(cpu(), session.prompt());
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
    return compare(cpu(), run(cpu(), prompt, options), phantom().truth).dice;
  };
  (void)cpu().take_warnings();
  EXPECT_GT(dice(phantom().prompt, {}), 0.92);
  EXPECT_GT(dice(flat_prompt(), {}), 0.9);
  EXPECT_THAT(cpu().take_warnings(), testing::IsEmpty());
  EXPECT_GT(dice(phantom().prompt, {.neighbours = 26}), 0.88);
  EXPECT_GT(dice(flat_prompt(), {.method = Method::paper}), 0.75);
}

TEST(Tumor, PaperModeBuildsThePapersGraph) {
  // Half of the pixels are 0 and half 10, so the variance is 25; the rim holds 8 of the first and 6 of the second.
  Image<float> image({4, 5});
  for (Index i = 0; i < image.size(); ++i) image[i] = i % 4 >= 2 ? 10 : 0;
  std::swap(image(2, 0), image(1, 3));
  const Prompt prompt{Box::whole(image.shape()), {{Seed::object, {{2, 2, 0, 1}}}}, {}};
  const Image<Hint> hints = mark_seeds(cpu(), prompt, *prompt.box, false);
  const auto graph = Energy(cpu(), image, hints, nullptr, {.method = Method::paper}).graph(hints);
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
  for (float& value : scaled) value = 7 + value / 300;
  const Result other = segment(cpu(), scaled, std::array{phantom().prompt});
  EXPECT_GT(compare(other.mask, run(cpu(), phantom().prompt).mask).dice, 0.995);
  for (float& value : scaled) value = -value;
  EXPECT_GT(compare(segment(cpu(), scaled, std::array{phantom().prompt}).mask, phantom().truth).dice, 0.9);
}

TEST(Tumor, PaddingIsBackgroundWhateverItsValue) {
  const auto with_padding = [](float value) {
    auto image = Image<float>::copy_of(phantom().image);
    for (Index y = 0; y < image.shape().y; ++y) std::fill_n(image.row(y, 9), 42, value);
    return segment(cpu(), image, std::array{flat_prompt()}, {.padding = value}).mask;
  };
  EXPECT_TRUE(same_pixels(with_padding(-3024), with_padding(30000)));
  EXPECT_EQ(with_padding(-3024)(41, 71, 9), 0);
}

TEST(Tumor, ThePapersStrokesAloneSeparateTwoRegions) {
  Image<float> image({40, 30});
  Image<Seed> seeds(image.shape());
  for (Index i = 0; i < image.size(); ++i) image[i] = i % 40 < 15 ? 9 : 2;
  seeds(3, 3) = Seed::object;
  EXPECT_THAT([&] { (void)segment(cpu(), image, seeds, {}, {.method = Method::paper}); },
              refuses("neither a box nor a background"));
  seeds(30, 9) = Seed::background;
  EXPECT_EQ(segment(cpu(), image, seeds, {}, {.method = Method::paper}).lesions[0].measurements.voxels, 15 * 30);
}

TEST(Tumor, ABoxOrAClickIsEnoughAndTheBoxDoesNotSetTheSize) {
  const auto [x, y, z] = *phantom().prompt.box;
  const Box wide{{x.begin - 12, x.end + 9}, {y.begin - 8, y.end + 12}, {0, 19}};
  for (const Prompt& prompt : {Prompt{Box{x, y, z}}, Prompt{wide}, Prompt{{}, {dab(Seed::object, 47, 69, 9)}}}) {
    const Result result = run(cpu(), prompt);
    EXPECT_GT(compare(result.mask, phantom().truth).dice, 0.9);
    EXPECT_EQ(result.lesions[0].verdict.finding, Finding::found);
  }
}

TEST(Tumor, TakesTheLesionInAHeadAndNotTheHead) {
  Image<float> head = test::random_image<float>({50, 50, 50}, 30);
  head.spacing_mm = {4, 4, 4};
  Image<std::uint8_t> truth(head.shape());
  maxflow::for_each_node(Box::whole(head.shape()), [&](Index x, Index y, Index z) {
    const Vector3 p{static_cast<double>(x), static_cast<double>(y), static_cast<double>(z)};
    truth(x, y, z) = distance(p, {31, 23, 25}) < 9 ? 1 : 0;
    head(x, y, z) = distance(p, {25, 25, 25}) > 19 ? 0 : head(x, y, z) + (truth(x, y, z) != 0 ? 360.0F : 300.0F);
  });
  const Prompt prompt{Box::whole(head.shape()), {dab(Seed::object, 31, 23, 25)}};
  EXPECT_GT(compare(segment(cpu(), head, std::array{prompt}).mask, truth).dice, 0.85);
}

TEST(Tumor, TakesALargeLesionAndNotItsCore) {
  const auto large =
      simulate::ct(cpu(), {.size = 100, .slices = 36, .slice_step_mm = 4, .diameter_mm = 90, .contrast_hu = 150});
  EXPECT_GT(compare(segment(cpu(), large.image, std::array{Prompt{large.prompt.box}}).mask, large.truth).dice, 0.9);
}

TEST(Tumor, ALesionMayReachTheEdgeOfTheScan) {
  Context context({Backend::cpu});
  Prompt prompt{phantom().prompt.box};
  prompt.box->z = {0, 12};
  const Result result = segment(context, phantom().image.view().slices({7, 19}), std::array{prompt});
  EXPECT_EQ(result.mask(49, 71, 0), 1);
  const std::vector<Warning> warnings = context.take_warnings();
  EXPECT_THAT(warnings, Contains(::testing::Field(&Warning::code, "touches_scan_edge")));
  EXPECT_FALSE(result.lesions[0].verdict.touches_box);
}

TEST(Tumor, HealthyLiverHoldsNoLesionUnlessTheUserInsists) {
  Context context({Backend::cpu});
  const auto healthy = simulate::ct(context, {.size = 150, .slices = 19, .slice_step_mm = 4, .contrast_hu = 0});
  Session session(context, healthy.image, {healthy.prompt.box});
  EXPECT_EQ(session.lesion().verdict.finding, Finding::absent);
  EXPECT_EQ(session.lesion().measurements.voxels, 0);
  EXPECT_THAT(context.take_warnings(), Contains(::testing::Field(&Warning::code, "no_lesion")));
  EXPECT_EQ(session.correct(dab(Seed::object, 49, 71, 9)).verdict.finding, Finding::doubtful);
  EXPECT_GT(session.lesion().measurements.voxels, 4);
}

TEST(Tumor, TheOrderAndDirectionOfTheAxesChangeNothing) {
  const Image<float>& image = phantom().image;
  const Shape shape = image.shape();
  // Stored as z, then x backwards, then y.
  Image<float> turned({shape.z, shape.x, shape.y});
  const Box whole = Box::whole(shape);
  maxflow::for_each_node(whole, [&](Index x, Index y, Index z) { turned(z, shape.x - 1 - x, y) = image(x, y, z); });
  turned.spacing_mm = {image.spacing_mm.z, image.spacing_mm.x, image.spacing_mm.y};
  const auto [columns, rows, slices] = *phantom().prompt.box;
  const Prompt prompt{Box{slices, {shape.x - columns.end, shape.x - columns.begin}, rows},
                      {{Seed::object, {{9, shape.x - 1 - 47, 70, 1}}}}};
  const Result found =
      segment(cpu(), {turned, Placement{{}, {{{0, 0, 1}, {-1, 0, 0}, {0, 1, 0}}}}}, std::array{prompt});
  const Result wanted = run(cpu(), {phantom().prompt.box, {{Seed::object, {{47, 70, 9, 1}}}}});
  maxflow::for_each_node(
      whole, [&](Index x, Index y, Index z) { ASSERT_EQ(found.mask(z, shape.x - 1 - x, y), wanted.mask(x, y, z)); });
  const Measurements& measured = found.lesions[0].measurements;
  EXPECT_EQ(measured.diameter_mm, wanted.lesions[0].measurements.diameter_mm);
  EXPECT_EQ(measured.short_axis_mm, wanted.lesions[0].measurements.short_axis_mm);
  EXPECT_EQ(std::pair(measured.plane, measured.normal), std::pair(Plane::axial, 0));
}

TEST(Tumor, AChannelOnAnotherGridShowsWhatTheImageDoesNot) {
  const auto faint = simulate::ct(cpu(), {.size = 150, .slices = 19, .slice_step_mm = 4, .contrast_hu = 0});
  const auto bright = simulate::ct(cpu(), {.size = 75, .slices = 19, .slice_step_mm = 4, .contrast_hu = 150});
  Scan scan(faint.image, Placement{});
  scan.channels.emplace_back(bright.image, Placement{{1.2, 1.2, 0}});
  const std::array prompts{Prompt{faint.prompt.box}};
  EXPECT_GT(compare(segment(cpu(), scan, prompts).mask, faint.truth).dice, 0.8);
  scan.channels[0].placement->origin_mm[2] = 500;
  EXPECT_THAT([&] { (void)segment(cpu(), scan, prompts); }, refuses("does not cover the box"));
}

TEST(Tumor, ADiameterIsEnough) {
  const Measurements found = run(cpu(), phantom().prompt).lesions[0].measurements;
  const Prompt prompt =
      prompt_from_diameter(phantom().image.shape(), phantom().image.spacing_mm, found.diameter_from, found.diameter_to);
  EXPECT_GT(compare(run(cpu(), prompt).mask, phantom().truth).dice, 0.85);
}

TEST(Tumor, OverlapsGoToTheEarlierLesion) {
  const Result both = segment(cpu(), phantom().image, std::array{flat_prompt(), phantom().prompt});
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
    return [=] { (void)run(cpu(), prompt, options); };
  };
  EXPECT_THAT(attempt({Box{{0, 151}, {0, 9}}, {}, {}}), refuses("x=0:151"));
  EXPECT_THAT(attempt({Box{{0, 9}, {0, 9}}, phantom().prompt.strokes, {}}), refuses("holds no object seed"));
  EXPECT_THAT(attempt({Box{{0, 9}, {0, 9}}, {dab(Seed::object, 149, 0, 0)}, {}}), refuses("does not lie in"));
  EXPECT_THAT(attempt(flat_prompt(), {.neighbours = 6}), refuses("4 or 8"));
  EXPECT_THAT(attempt(flat_prompt(), {.region_weight = -1}), refuses("region-weight"));
  EXPECT_THAT([] { (void)segment(cpu(), phantom().image, Image<Seed>({8, 8}), {}); }, refuses("seeds is 8x8"));
  auto holed = Image<float>::copy_of(phantom().image);
  holed(50, 70, 9) = std::nanf("");
  EXPECT_THAT([&] { (void)segment(cpu(), holed, std::array{flat_prompt()}); }, refuses("x=50, y=70, z=9"));
}

TEST(Tumor, RefusesABlankBox) {
  const std::array prompts{Prompt{Box::whole({41, 41}), {dab(Seed::object, 20, 20, 0)}, {}}};
  EXPECT_THAT([&] { (void)segment(cpu(), Image<float>({41, 41}, 3), prompts); }, refuses("is blank"));
}

TEST(Tumor, CpuBuildsTheReferencesGraph) { test::on_every_cpu_variant(check_graphs); }
TEST(Tumor, CpuFindsTheReferencesMask) { test::on_every_cpu_variant(check_masks); }
TEST(Tumor, CorrectionsEqualAReplay) { check_corrections(cpu()); }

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
  const Result wanted = segment(cpu(), phantom().image, seeds, phantom().prompt.box);
  ASSERT_EQ(found.mask.memory(), Memory::device);
  EXPECT_TRUE(same_pixels(to_host(found.mask), wanted.mask));
  EXPECT_EQ(found.lesions[0].measurements.volume_mm3, wanted.lesions[0].measurements.volume_mm3);
}

}  // namespace
}  // namespace biokern::tumor
