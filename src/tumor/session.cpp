// One lesion from prompt to mask, with its flow kept for corrections.
#include <cstring>
#include <limits>

#include "core/fail.hpp"
#include "core/host_copy.hpp"
#include "maxflow/neighbours.hpp"
#include "tumor/cleanup.hpp"
#include "tumor/energy.hpp"
#include "tumor/hints.hpp"
#include "tumor/measure.hpp"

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

/// Whether the mask lies against the rim over a tenth of one side's width or more.
bool touches_rim(const Image<std::uint8_t>& mask) {
  const Shape shape = mask.shape();
  const std::array sizes{shape.x, shape.y, shape.z};
  for (int axis = 0; axis < 3; ++axis) {
    if (sizes[axis] < 3) continue;
    for (const Index layer : {Index{1}, sizes[axis] - 2}) {
      Box side = Box::whole(shape);
      (axis == 0 ? side.x : axis == 1 ? side.y : side.z) = {layer, layer + 1};
      Index count = 0;
      maxflow::for_each_node(side, [&](Index x, Index y, Index z) { count += mask(x, y, z); });
      if (10 * count >= side.shape().size()) return true;
    }
  }
  return false;
}

}  // namespace

class Session::State {
 public:
  State(Context& context, ImageView<const float> image, const Prompt& first, Options options)
      : context_(context), shape_(image.shape), box_(first.box.value_or(Box::whole(image.shape))) {
    validate(describe(options));
    require_inside(box_, shape_);
    if (box_.shape().size() > 2'000'000'000) refuse("the box {} has over 2 billion voxels; shrink it", to_string(box_));
    for (const Stroke& stroke : first.strokes) require_stroke(stroke, shape_);
    load_pixels(image.crop(box_), options.padding);

    const Image<Hint> hints = marks(first, false);
    if (!holds(hints, kObject)) refuse_unseeded(first, box_);
    if (!first.box && !holds(hints, kBackground)) {
      refuse(
          "there is neither a box nor a background seed; give a box, or a background stroke (label 2 in a seeds "
          "image)");
    }
    energy_.emplace(context, padded_.size() > 0 ? pixels_.view() : image.crop(box_), hints, first.box.has_value(),
                    options);
    solve(first);
    if (box_.z.size() > 1 && (!image.spacing_mm.x || !image.spacing_mm.z)) {
      context.warn({"smoothed_without_spacing", "spacing",
                    say("the spacing is unknown, so slices were smoothed as if one pixel apart; give --spacing for x, "
                        "y and z")});
    }
  }

  void solve(Prompt next) {
    for (const Stroke& stroke : next.corrections) require_stroke(stroke, shape_);
    const bool best = energy_->settings().method == Method::best;
    Image<Hint> hints = marks(next, true);
    if (!holds(hints, kObject)) refuse_unseeded(next, box_);
    if (best && next.box && box_.z.size() > 1)
      spread_across_slices(hints, next, box_, relative_spacing(pixels_.spacing_mm));
    if (solver_) {
      solver_->set_terminal(energy_->terminals(hints));
    } else {
      solver_.emplace(context_, energy_->graph(hints).view());
    }
    Image<std::uint8_t> mask = solver_->solve().object;
    if (mask.memory() == Memory::device) mask = host_copy<std::uint8_t>(context_, mask);
    if (best) keep_seeded_and_fill(mask, hints);
    mask.spacing_mm = pixels_.spacing_mm;

    const Measurements found = measure(pixels_, mask, box_);
    if (next.box && touches_rim(mask)) {
      context_.warn(
          {"touches_box", "box",
           say("the tumour touches the box {}; enlarge the box, or add a background stroke", to_string(box_))});
    }
    if (found.voxels < 2 * std::ssize(marked(hints, kObject))) {
      context_.warn(
          {"little_growth", "region-weight",
           say("the tumour in the box {} is little more than its stroke; add strokes or raise --region-weight",
               to_string(box_))});
    }
    lesion = {box_, std::move(mask), found, energy_->settings()};
    prompt = std::move(next);
  }

  Prompt prompt;
  Lesion lesion;

 private:
  /// Keeps the box's pixels on the host, with padding raised to the darkest real value.
  void load_pixels(ImageView<const float> part, std::optional<double> padding) {
    pixels_ = host_copy(context_, part);
    // Nearer the largest float, the blur and the range of intensities would overflow.
    const auto is_wild = [](float value) { return !(std::abs(value) < 1e37F); };
    if (const Index wild = std::ranges::count_if(pixels_, is_wild); wild > 0) {
      const Index i = std::ranges::find_if(pixels_, is_wild) - pixels_.begin();
      refuse("the box holds {} pixels that are NaN or infinite, first at x={}, y={}, z={}", wild,
             box_.x.begin + i % part.shape.x, box_.y.begin + i / part.shape.x % part.shape.y,
             box_.z.begin + i / (part.shape.x * part.shape.y));
    }
    if (!padding || std::ranges::find(pixels_, static_cast<float>(*padding)) == pixels_.end()) return;
    padded_ = Image<bool>(part.shape);
    float darkest = std::numeric_limits<float>::max();
    for (Index i = 0; i < pixels_.size(); ++i) {
      padded_[i] = pixels_[i] == static_cast<float>(*padding);
      if (!padded_[i]) darkest = std::min(darkest, pixels_[i]);
    }
    if (darkest == std::numeric_limits<float>::max()) refuse("the box {} holds only padding; move it", to_string(box_));
    std::ranges::replace(pixels_, static_cast<float>(*padding), darkest);
  }

  [[nodiscard]] Image<Hint> marks(const Prompt& source, bool with_corrections) const {
    Image<Hint> hints = mark_seeds(context_, source, box_, with_corrections);
    for (Index i = 0; i < padded_.size(); ++i) {
      if (padded_[i] && hints[i] != kObject) hints[i] = kPadding;
    }
    return hints;
  }

  Context& context_;
  Shape shape_;
  Box box_;
  Image<float> pixels_;
  /// Empty if the box holds no padding.
  Image<bool> padded_;
  std::optional<Energy> energy_;
  std::optional<maxflow::Solver> solver_;
};

Session::Session(Context& context, ImageView<const float> image, const Prompt& prompt, const Options& options)
    : state_(std::make_unique<State>(context, image, prompt, options)) {}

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
