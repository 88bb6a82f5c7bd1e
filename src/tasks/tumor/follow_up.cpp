#include "tasks/tumor/follow_up.hpp"

#include "core/host_copy.hpp"
#include "core/text.hpp"
#include "io/tumor/history.hpp"
#include "tasks/tumor/lesions.hpp"

namespace biokern::tasks {
namespace {

bool is_calibrated(const tumor::Scan& scan) {
  const Spacing& mm = scan.pixels.spacing_mm;
  return mm.x && mm.y && (mm.z || scan.pixels.shape.z == 1);
}

void require_calibrated(const tumor::Scan& scan) {
  if (!is_calibrated(scan)) refuse("a response is measured in millimetres, but the spacing is unknown; give --spacing");
}

}  // namespace

OptionList FollowUp::flags() {
  return {
      option("baseline", baseline_,
             "The result folder of the patient's previous scan: follow its lesions, and write response.csv"),
      option("baseline-image", baseline_image_.path,
             "That previous scan, to measure it again; needed if the folder has no baseline.json"),
      option("node", node_numbers_,
             "The number of a lesion that is a lymph node, whose size is its short axis; may repeat"),
  };
}

void FollowUp::read(Run& run) {
  history_.reset();
  if (baseline_.empty()) {
    if (!baseline_image_.empty()) refuse("--baseline-image needs --baseline");
    return;
  }
  if (!exists(baseline_ / "prompt.json"))
    io::refuse_file(baseline_, "is not a result of `biokern tumor`: it has no prompt.json");
  run.add_input("baseline", baseline_);
  prompt_ = io::read_prompt(baseline_ / "prompt.json");
  if (!baseline_image_.empty()) {
    measure_again(run);
  } else if (exists(baseline_ / io::kHistoryFile)) {
    history_ = io::read_history(baseline_ / io::kHistoryFile);
  } else {
    io::refuse_file(baseline_, "has no {}; name its scan with --baseline-image", io::kHistoryFile);
  }
  if (std::ranges::all_of(history_->targets, [](const tumor::Target& target) { return target.first_mm == 0; }))
    io::refuse_file(baseline_, "found no lesion, so there is no response to measure");
}

void FollowUp::measure_again(Run& run) {
  if (exists(baseline_ / "response.csv"))
    io::refuse_file(baseline_,
                    "is itself a follow-up, whose earlier scans would be forgotten; leave out --baseline-image");
  const Loaded<float> image = baseline_image_.grey_with_holes(run.context, {.spacing_mm = prompt_.spacing_mm});
  run.add_input("baseline image", baseline_image_, &image.header);
  require_same_shape(image.pixels.shape, "the baseline's image", prompt_.shape, "the one that was prompted");
  const tumor::Scan scan(image.pixels, image.header.geometry.placement);
  require_calibrated(scan);
  const tumor::Result result = tumor::segment(run.context, scan, prompt_.lesions, prompt_.options);
  history_ = tumor::history_of(run.context, scan, result.lesions, nodes(result.lesions.size()), nullptr);
}

tumor::Options FollowUp::options() const { return {.preset = prompt_.options.preset}; }

std::vector<tumor::Prompt> FollowUp::carry_over(Context& context, const tumor::Scan& scan,
                                                const tumor::Options& options) const {
  require_calibrated(scan);
  if (options.method == Method::paper)
    refuse("the paper's method cannot follow a lesion; mark each with --box and --stroke");
  Image<float> copy;
  tumor::Scan here = scan;
  here.pixels = on_host(context, scan.pixels, copy);
  return tumor::carry_over(context, history_.value(), here, options);
}

std::vector<bool> FollowUp::nodes(std::size_t count) const {
  std::vector<bool> chosen(count);
  for (std::size_t i = 0; history_ && i < count; ++i) chosen[i] = history_->targets[i].is_node;
  for (const std::string& text : node_numbers_) {
    const auto number = static_cast<std::size_t>(to_integer(text).value_or(0));
    if (number < 1 || number > count) refuse("--node is '{}'; give a lesion's number, from 1 to {}", text, count);
    if (history_ && !chosen[number - 1])
      refuse("lesion {} was no node at baseline; run the baseline again with --node", number);
    chosen[number - 1] = true;
  }
  return chosen;
}

void FollowUp::compute(Run& run, const tumor::Scan& scan, std::span<const tumor::Lesion> lesions) {
  if (history_ && lesions.size() != history_->targets.size()) {
    refuse("{} lesions are marked, but the baseline has {}; mark the same ones in the same order, or none",
           lesions.size(), history_->targets.size());
  }
  const std::vector<bool> chosen = nodes(lesions.size());
  if (!history_) return;
  require_calibrated(scan);
  response = tumor::response(run.context, *history_, lesions, chosen);
  const io::Json rows = rows_of(response);
  for (const char* name : {"category", "baseline_sum_mm", "nadir_sum_mm", "sum_mm", "sum_change_percent"})
    run.summary["response"][name] = rows[0][name];
}

void FollowUp::save(Run& run, const tumor::Scan& scan, std::span<const tumor::Lesion> lesions,
                    bool shows_identity) const {
  if (history_) io::write_csv(run.file("response.csv"), response);
  if (!is_calibrated(scan) || shows_identity) return;
  io::write_history(run.file(io::kHistoryFile), tumor::history_of(run.context, scan, lesions, nodes(lesions.size()),
                                                                  history_ ? &*history_ : nullptr));
}

}  // namespace biokern::tasks
