// One lesion from prompt to mask, with its flow kept for corrections.
#include <cstring>

#include "core/fail.hpp"
#include "core/host_copy.hpp"
#include "tumor/cleanup.hpp"
#include "tumor/crop.hpp"
#include "tumor/energy.hpp"
#include "tumor/hints.hpp"
#include "tumor/locate.hpp"
#include "tumor/measure.hpp"
#include "tumor/verdict.hpp"

namespace biokern::tumor {
namespace {

void require_stroke(const Stroke& stroke, Shape shape) {
  if (stroke.label != Seed::object && stroke.label != Seed::background) refuse("a stroke must be object or background");
  for (const PixelRun& run : stroke.runs) {
    const Box image = Box::whole(shape);
    if (!image.x.contains(run.x) || !image.y.contains(run.y) || !image.z.contains(run.z) || run.length < 1 ||
        run.length > shape.x - run.x) {
      refuse("a stroke of {} pixels from x={}, y={}, z={} does not lie in the {} image", run.length, run.x, run.y,
             run.z, to_string(shape));
    }
  }
}

bool holds(const Image<Hint>& hints, Hint mark) { return std::memchr(hints.data(), mark, hints.size()) != nullptr; }

[[noreturn]] void refuse_unseeded(const Prompt& prompt, const Box& box) {
  for (const Stroke& stroke : prompt.strokes) {
    if (stroke.label != Seed::object || stroke.runs.empty()) continue;
    const PixelRun& run = stroke.runs.front();
    if (clip(run, box).length > 0)
      refuse("background strokes cover every object seed in the box {}; leave some", to_string(box));
    refuse("the box {} holds no object seed; the first lies at x={}, y={}, z={}. Move the box or the stroke",
           to_string(box), run.x, run.y, run.z);
  }
  refuse("there is no object seed; draw a stroke inside the tumour, with --stroke or as label 1 of --seeds");
}

bool has_object(std::span<const Stroke> strokes) {
  return std::ranges::any_of(strokes, [](const Stroke& s) { return s.label == Seed::object && !s.runs.empty(); });
}

/// A lesion may go on beyond the scan, so a side at the scan's edge moves out, and its rim with it.
Box opened(const Box& box, Shape scan) {
  const auto open = [](Range range, Index size) {
    return Range{range.begin == 0 ? -1 : range.begin, range.end == size ? size + 1 : range.end};
  };
  return {open(box.x, scan.x), open(box.y, scan.y), open(box.z, scan.z)};
}

/// Checks the request, and finds a box if there is none.
Located checked_box(Context& context, const Scan& scan, const Prompt& prompt, Options options) {
  validate(describe(options));
  const Shape shape = scan.pixels.shape;
  for (const Stroke& stroke : prompt.strokes) require_stroke(stroke, shape);
  Located located{prompt.box.value_or(Box::whole(shape))};
  require_inside(located.box, shape);
  if (options.method == Method::paper && !scan.channels.empty())
    refuse("the paper's method reads one channel; leave out --channel");
  if (!prompt.box && options.method == Method::best) {
    if (!has_object(prompt.strokes))
      refuse("no lesion is marked; give --box, --point, --diameter or an object --stroke");
    located = locate(context, scan, prompt.strokes, options.padding);
  }
  if (located.box.shape().size() > 2'000'000'000)
    refuse("the box {} has over 2 billion voxels; shrink it", to_string(located.box));
  return located;
}

}  // namespace

class Session::State {
 public:
  State(Context& context, const Scan& scan, const Prompt& first, const Options& options)
      : context_(context),
        shape_(scan.pixels.shape),
        placement_(scan.placement),
        is_paper_(options.method == Method::paper),
        located_(checked_box(context, scan, first, options)),
        crop_(context, scan, located_.box, options) {
    const Image<Hint> hints = marks(local(first), false);
    const bool needs_seed = is_paper_ || has_object(first.strokes);
    if (needs_seed && !holds(hints, kObject)) refuse_unseeded(first, located_.box);
    if (is_paper_ && !first.box && !holds(hints, kBackground)) {
      refuse(
          "there is neither a box nor a background seed; give a box, or a background stroke (label 2 in a seeds "
          "image)");
    }
    if (!is_paper_) consult_network(hints, options);
    const bool is_unchanged = crop_.frame.is_stored() && crop_.padded.size() == 0;
    const bool is_resident = is_unchanged && scan.pixels.memory == Memory::device;
    energy_.emplace(context, is_resident ? scan.pixels.crop(located_.box) : std::as_const(crop_.channels[0]).view(),
                    hints, is_paper_ ? nullptr : &evidence_, options);
    solve(first);
    if (located_.box.z.size() > 1 && (!scan.pixels.spacing_mm.x || !scan.pixels.spacing_mm.z)) {
      context.warn({"smoothed_without_spacing", "spacing",
                    say("the spacing is unknown, so slices were smoothed as if one pixel apart; give --spacing for x, "
                        "y and z")});
    }
  }

  void solve(Prompt next) {
    for (const Stroke& stroke : next.corrections) require_stroke(stroke, shape_);
    const Prompt marked_here = local(next);
    Image<Hint> hints = marks(marked_here, true);
    if ((is_paper_ || has_object(next.strokes)) && !holds(hints, kObject)) refuse_unseeded(next, located_.box);
    const Index seeds = std::ssize(object_seeds(hints));
    Verdict verdict;
    if (!is_paper_) verdict = judge(evidence_, located_.is_ambiguous, seeds > 0, has_object(marked_here.corrections));

    Image<std::uint8_t> mask;
    Contact contact;
    if (verdict.finding == Finding::absent) {
      mask = Image<std::uint8_t>(hints.shape());
      std::ranges::transform(hints, mask.begin(), [](Hint hint) { return hint == kObject ? 1 : 0; });
    } else {
      mask = cut(hints, marked_here);
      if (marked_here.box) contact = contact_of(mask, *marked_here.box, is_paper_ ? nullptr : &evidence_);
      verdict.touches_box = contact.with_rim;
    }
    Lesion found{located_.box, crop_.frame.restored(mask), {}, energy_->settings(), verdict};
    found.mask.spacing_mm = crop_.stored.spacing_mm;
    found.measurements = measure(context_, crop_.stored, found.mask, found.box, placement_);
    if (found.measurements.voxels == 0) found.verdict.finding = Finding::absent;
    warn_of(context_, found, seeds, next.box.has_value(), contact);
    lesion = std::move(found);
    prompt = std::move(next);
  }

  Prompt prompt;
  Lesion lesion;

 private:
  [[nodiscard]] Prompt local(Prompt source) const {
    if (!is_paper_) source.box = opened(located_.box, shape_);
    return in_frame(source, located_.box, crop_.frame);
  }

  [[nodiscard]] Image<Hint> marks(const Prompt& source, bool with_corrections) const {
    Image<Hint> hints = mark_seeds(context_, source, Box::whole(crop_.frame.shape()), with_corrections);
    for (Index i = 0; i < crop_.padded.size(); ++i) {
      if (crop_.padded[i] && hints[i] != kObject) hints[i] = kPadding;
    }
    return hints;
  }

  void consult_network(const Image<Hint>& hints, const Options& options) {
    const std::vector<ImageView<const float>> channels(crop_.channels.cbegin(), crop_.channels.cend());
    evidence_ = weigh_evidence(context_, channels, object_seeds(hints), options);
  }

  [[nodiscard]] Image<std::uint8_t> cut(Image<Hint>& hints, const Prompt& marked_here) {
    if (!is_paper_) add_pulls(hints, marked_here, evidence_, relative_spacing(crop_.channels[0].spacing_mm));
    if (solver_) {
      solver_->set_terminal(energy_->terminals(hints));
    } else {
      solver_.emplace(context_, energy_->graph(hints).view());
    }
    Image<std::uint8_t> mask = on_host(context_, solver_->solve().object);
    if (is_paper_) return mask;
    const auto [x, y, z] = evidence_.peak;
    if (!has_object(marked_here.strokes) && mask(x, y, z) != 0) hints(x, y, z) = kObject;
    keep_seeded_and_fill(mask, hints);
    return mask;
  }

  Context& context_;
  Shape shape_;
  std::optional<Placement> placement_;
  bool is_paper_;
  Located located_;
  Crop crop_;
  Evidence evidence_;
  std::optional<Energy> energy_;
  std::optional<maxflow::Solver> solver_;
};

Session::Session(Context& context, const Scan& scan, const Prompt& prompt, const Options& options)
    : state_(std::make_unique<State>(context, scan, prompt, options)) {}

Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

const Lesion& Session::correct(const Stroke& stroke) {
  const Box box = lesion().box;
  if (std::ranges::none_of(stroke.runs, [&](const PixelRun& run) { return clip(run, box).length > 0; })) {
    refuse("the stroke has no pixel in the box {}; draw inside it, or start again with a larger box", to_string(box));
  }
  Prompt next = prompt();
  next.corrections.push_back(stroke);
  state_->solve(std::move(next));
  return lesion();
}

const Lesion& Session::undo() {
  if (prompt().corrections.empty()) refuse("there is no correction to take back");
  Prompt next = prompt();
  next.corrections.pop_back();
  state_->solve(std::move(next));
  return lesion();
}

const Lesion& Session::lesion() const { return state_->lesion; }
const Prompt& Session::prompt() const { return state_->prompt; }

}  // namespace biokern::tumor
