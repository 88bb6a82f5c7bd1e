// However small, flat or extreme an input, a method refuses it on every back end or gives the reference's answer.
#include "biokern/align.hpp"
#include "biokern/gel.hpp"
#include "biokern/lumen.hpp"
#include "biokern/strain.hpp"
#include "biokern/tumor.hpp"
#include "generators.hpp"

namespace biokern::test {
namespace {

/// The parts of a result that must be identical, or else the refusal.
struct Outcome {
  std::vector<double> values;
  std::string refusal;
};
using Problem = std::function<std::vector<double>(Context&)>;

Method any_method() { return *rc::gen::element(Method::best, Method::paper); }

Problem gel_problem() {
  const auto image = std::make_shared<Image<float>>(any_image({pick(1, 70), pick(1, 50)}));
  const gel::Options options{.method = any_method(), .fit = pick(0, 1) == 1};
  return [=](Context& context) {
    const gel::Result result = gel::detect(context, *image, options);
    for (const gel::Spot& spot : result.spots) RC_ASSERT(std::isfinite(spot.x + spot.y + spot.volume));
    return std::vector<double>(result.labels.begin(), result.labels.end());
  };
}

Problem tumor_problem() {
  const Shape shape{pick(1, 24), pick(1, 24), pick(1, 6)};
  const auto image = std::make_shared<Image<float>>(any_image(shape));
  if (pick(0, 1) == 1) image->spacing_mm = {0.5, 0.5, *rc::gen::element(0.5, 8.0)};
  const auto range = [](Index size) { return Range{pick(0, size / 4), size - pick(0, size / 4)}; };
  const tumor::Prompt prompt{Box{range(shape.x), range(shape.y), range(shape.z)},
                             {{tumor::Seed::object, {{shape.x / 2, shape.y / 2, shape.z / 2}}}}};
  // The reference's network takes a large part of a second for a volume.
  const tumor::Options options{.method = pick(0, shape.z > 1 ? 40 : 4) == 1 ? Method::best : Method::paper};
  return [=](Context& context) {
    const tumor::Result result = tumor::segment(context, *image, {&prompt, 1}, options);
    RC_ASSERT(result.mask(shape.x / 2, shape.y / 2, shape.z / 2) == 1);
    return std::vector<double>(result.mask.begin(), result.mask.end());
  };
}

Problem lumen_problem() {
  const Shape shape{pick(1, 90), pick(1, 90), pick(1, 3)};
  const auto frames = std::make_shared<Image<std::uint8_t>>(
      random_image<std::uint8_t>(shape, *rc::gen::element(1.0, 2.0, 256.0), pick(0, 1000)));
  lumen::Options options{.method = any_method(), .pixel_size_mm = *rc::gen::element(0.01, 0.05, 0.1)};
  if (pick(0, 3) > 0) {
    options.centre = {0.1 * pick(0, 10 * shape.x), 0.1 * pick(0, 10 * shape.y)};
    options.sheath_radius_mm = 0.1 * pick(1, 6);
  }
  return [=](Context& context) {
    const lumen::Result result = lumen::segment(context, frames->view(), options);
    const Image<std::uint8_t> mask = lumen::mask(context, result);
    std::vector<double> values(result.radii_mm.begin(), result.radii_mm.end());
    values.insert(values.end(), mask.begin(), mask.end());
    return values;
  };
}

Problem strain_problem() {
  const Shape shape{pick(1, 24), pick(1, 90)};
  const auto pre = std::make_shared<Image<float>>(any_image(shape));
  const auto post = pick(0, 1) == 1 ? pre : std::make_shared<Image<float>>(any_image(shape));
  const strain::Options options{.method = any_method(),
                                .kernel = {2.0 * pick(1, 15) + 1, 2.0 * pick(0, 3) + 1},
                                .step = {1.0 * pick(3, 20), 1.0 * pick(1, 5)}};
  return [=](Context& context) {
    const strain::Result result = strain::track(context, *pre, *post, options);
    for (const Image<float>* field : {&result.axial, &result.lateral, &result.axial_strain, &result.correlation})
      RC_ASSERT(std::ranges::all_of(*field, [](float value) { return std::isfinite(value); }));
    return std::vector<double>(result.samples.begin(), result.samples.end());  // The fields are continuous.
  };
}

Problem align_problem() {
  const auto letters = rc::gen::container<std::string>(rc::gen::element('A', 'C', 'g', 'T'));
  const std::string a = *letters;
  const std::string b = *rc::gen::oneOf(letters, rc::gen::just(a + a));
  const double extend = 0.5 * pick(0, 6);
  const align::Options options{.match = pick(0, 200),
                               .mismatch = -pick(1, 200),
                               .gap_open = extend + 1.0 * pick(0, 300),
                               .gap_extend = extend,
                               .method = any_method()};
  return [=](Context& context) {
    const align::Alignment found = align::pairwise(context, a, b, options);
    RC_ASSERT(found.score == align::pairwise(context, b, a, options).score);
    std::vector<double> values{found.score};
    for (const align::Run run : found.cigar) values.push_back(run.bits);
    return values;
  };
}

Outcome outcome_of(const Problem& problem, Context& context) {
  try {
    return {problem(context)};
  } catch (const InvalidInput& error) {
    return {{}, error.what()};
  }
}

void expect_the_references_outcome(Context& context, Problem (*make)()) {
  Context reference({Backend::reference});
  int answered = 0;
  expect_always([&] {
    const Problem problem = make();
    const Outcome expected = outcome_of(problem, reference);
    const Outcome found = outcome_of(problem, context);
    RC_ASSERT(found.refusal == expected.refusal);
    RC_ASSERT(std::ranges::equal(found.values, expected.values));
    answered += expected.refusal.empty() ? 1 : 0;
  });
  EXPECT_GT(answered, 5);
}

struct Named {
  const char* name;
  Problem (*make)();
};
void PrintTo(const Named& method, std::ostream* stream) { *stream << method.name; }

const auto kMethods =
    ::testing::Values(Named{"gel", gel_problem}, Named{"tumor", tumor_problem}, Named{"lumen", lumen_problem},
                      Named{"strain", strain_problem}, Named{"align", align_problem});

class OddInput : public ::testing::TestWithParam<Named> {};
TEST_P(OddInput, GivesTheReferencesOutcome) {
  Context cpu({Backend::cpu}, 3);
  expect_the_references_outcome(cpu, GetParam().make);
}
INSTANTIATE_TEST_SUITE_P(, OddInput, kMethods);

class OddInputCuda : public GpuTest, public ::testing::WithParamInterface<Named> {};
TEST_P(OddInputCuda, GivesTheReferencesOutcome) { expect_the_references_outcome(gpu(), GetParam().make); }
INSTANTIATE_TEST_SUITE_P(, OddInputCuda, kMethods);

}  // namespace
}  // namespace biokern::test
