// `biokern strain`: displacement and strain from a pair, or a sequence, of RF frames.
#include "biokern/io/strain.hpp"

#include "biokern/strain/sequence.hpp"
#include "cli/command.hpp"
#include "cli/run.hpp"
#include "io/summaries.hpp"
#include "report/strain.hpp"

namespace biokern::cli {
namespace {

Option region_option(const std::string& name, std::optional<Box>& region, const std::string& help) {
  return text_option(
      name, help, [&region](std::string_view text) { region = parse_box(text); },
      [&region] { return region ? fmt::format("x={},y={}", to_string(region->x), to_string(region->y)) : ""; });
}

class Strain : public Command {
 public:
  OptionList positionals() override {
    return {option("pre", pre_, "RF or IQ data before compression, or a whole sequence").required(),
            option("post", post_, "The frame after compression"), option("more", more_, "Later frames of a sequence")};
  }

  OptionList flags() override { return describe(output_) + describe(options_) + own_flags() + describe(read_options_); }

  void run(Context& context) override {
    if (target_.has_value() != background_.has_value()) refuse("--target and --background go together; give both");
    Run run(context, "strain", output_);
    const Image<float> all = run.timed("read", [&] { return read_frames(context, run); });
    const Range range = range_.value_or(Range{0, all.shape().z});
    if (range.begin < 0 || range.end > all.shape().z || range.size() < 2) {
      refuse("strain needs two frames or more, but frames {} of {} were given; add a second file, or check --frames",
             to_string(range), all.shape().z);
    }
    const ImageView<const float> frames = all.view().slices(range);

    std::optional<strain::Sequence> sequence;
    if (range.size() > 2)
      sequence = run.timed("compute", [&] { return strain::follow(context, frames, max_gap_, options_); });
    std::vector<strain::PairScore> pairs = sequence ? sequence->pairs : std::vector<strain::PairScore>{{0, 1}};
    for (strain::PairScore& pair : pairs) {
      pair.pre += range.begin;
      pair.post += range.begin;
    }
    const ImageView<const float> pre = all.view().slice(pairs[0].pre);
    const strain::Result result =
        run.timed("compute", [&] { return strain::track(context, pre, all.view().slice(pairs[0].post), options_); });
    if (!result.spacing_mm.x || !result.spacing_mm.y) {
      context.warn("without --sampling-rate and --pitch, shear and millimetres are NaN and pictures are not to scale");
    }

    strain::Options settings = result.settings;
    run.record(describe(settings) + own_flags() + describe(read_options_));
    summarise(run.summary(), result, pairs[0]);
    io::write_fields(run.file("fields.mat"), result);
    if (sequence) {
      io::write_fields(run.file("accumulated.mat"), sequence->total);
      io::write_csv(run.file("pairs.csv"), strain::to_table(pairs));
    }
    run.report("Strain", [&](report::Page& page) {
      if (sequence) page.paragraph(fmt::format("The best pair is frames {} and {}.", pairs[0].pre, pairs[0].post));
      const auto regions = target_ && background_ ? std::vector{*target_, *background_} : std::vector<Box>{};
      report::Picture overlay = report::add_pair(page, pre, result, regions);
      if (sequence) report::add_sequence(page, frames.slice(0), sequence->total, pairs);
      return overlay;
    });
    run.finish();
  }

 private:
  OptionList own_flags() {
    return {region_option("target", target_, "A region to compare, in lines and samples: x=205:285,y=850:1100"),
            region_option("background", background_, "The region that it is compared with"),
            text_option(
                "frames", "The frames of a sequence to use, as in 10:30",
                [this](std::string_view text) { range_ = parse_range(text); },
                [this] { return range_ ? to_string(*range_) : ""; }),
            option("max-gap", max_gap_, "In a sequence, also score pairs up to this many frames apart", at_least(1))};
  }

  /// The frames of all files in turn. Keeps the sampling rate and the axes that the first one turned out to have.
  Image<float> read_frames(Context& context, Run& run) {
    std::vector<std::filesystem::path> paths{pre_};
    if (!post_.empty()) paths.push_back(post_);
    paths.insert(paths.end(), more_.begin(), more_.end());
    for (std::size_t i = 0; i < paths.size(); ++i) run.add_input(i == 0 ? "pre" : "post", paths[i]);
    io::RfFrames all = io::read_rf_files(context, paths, read_options_, options_.sampling_rate_hz);
    options_.sampling_rate_hz = all.sampling_rate_hz;
    read_options_.axes = all.axes;
    return std::move(all.frames);
  }

  void summarise(io::Json& summary, const strain::Result& result, const strain::PairScore& pair) const {
    summary = {{"pre_frame", pair.pre}, {"post_frame", pair.post}};
    summary.update(io::summary_of(result));
    if (target_ && background_) summary.update(io::summary_of(strain::compare(result, *target_, *background_)));
  }

  std::filesystem::path pre_;
  std::filesystem::path post_;
  std::vector<std::string> more_;
  Output output_;
  strain::Options options_;
  io::RfReadOptions read_options_;
  std::optional<Box> target_;
  std::optional<Box> background_;
  std::optional<Range> range_;
  Index max_gap_ = 1;
};

const Registered<Strain> registered({"strain", "Measure tissue motion and strain between ultrasound RF frames",
                                     "biokern strain pre.mat post.mat --sampling-rate 40e6 --pitch 0.1 -o out"});

}  // namespace
}  // namespace biokern::cli
