// `biokern strain`: displacement and strain from a pair, or a sequence, of RF frames.
#include "biokern/io/strain.hpp"

#include "cli/command.hpp"
#include "cli/run.hpp"
#include "report/strain.hpp"

namespace biokern::cli {
namespace {

Option region_option(const std::string& name, std::optional<Box>& region, const std::string& help) {
  return text_option(
      name, help, [&region](std::string_view text) { region = parse_box(text); },
      [&region] { return region ? fmt::format("x={},y={}", to_string(region->x), to_string(region->y)) : ""; });
}

io::Json to_json(const strain::RegionStatistics& region) {
  return {{"nodes", region.nodes}, {"mean_strain", region.mean}, {"deviation", region.deviation}, {"snr", region.snr}};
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

    std::optional<strain::Stream> stream;
    std::vector<strain::PairScore> pairs{{0, 1}};
    if (range.size() > 2) {
      stream.emplace(context, frames.slice(0).shape, options_, frames.spacing_mm);
      pairs = run.timed("compute", [&] { return follow(context, *stream, frames); });
    }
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
    if (stream) {
      io::write_fields(run.file("accumulated.mat"), stream->total());
      io::write_csv(run.file("pairs.csv"), strain::to_table(pairs));
    }
    run.report("Strain", [&](report::Page& page) {
      if (stream) page.paragraph(fmt::format("The best pair is frames {} and {}.", pairs[0].pre, pairs[0].post));
      const auto regions = target_ && background_ ? std::vector{*target_, *background_} : std::vector<Box>{};
      report::Picture overlay = report::describe_pair(page, pre, result, regions);
      if (stream) report::describe_sequence(page, frames.slice(0), stream->total(), pairs);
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
    std::vector<io::RfFrames> files;
    Shape shape{0, 0, 0};
    for (const auto& path : paths) {
      run.add_input(files.empty() ? "pre" : "post", path);
      files.push_back(io::read_rf(context, path, read_options_, options_.sampling_rate_hz));
      const Shape own = files.back().frames.shape();
      if (files.size() > 1 && (own.x != shape.x || own.y != shape.y)) {
        io::refuse_file(path, "has {} samples and {} lines but {} has {} and {}; all frames must have the same shape",
                        own.y, own.x, pre_.string(), shape.y, shape.x);
      }
      if (files.back().sampling_rate_hz != files.front().sampling_rate_hz) {
        io::refuse_file(path, "was not sampled at the rate of {}; check the files, or give --sampling-rate",
                        pre_.string());
      }
      shape = {own.x, own.y, shape.z + own.z};
    }
    options_.sampling_rate_hz = files.front().sampling_rate_hz;
    read_options_.axes = files.front().axes;
    if (files.size() == 1) return std::move(files.front().frames);
    Image<float> frames(context, shape);
    frames.spacing_mm = files.front().frames.spacing_mm;
    float* next = frames.data();
    for (const io::RfFrames& file : files) next = std::ranges::copy(file.frames, next).out;
    return frames;
  }

  /// Accumulates the sequence in `stream`, and returns its pairs, best first.
  std::vector<strain::PairScore> follow(Context& context, strain::Stream& stream, ImageView<const float> frames) const {
    std::vector<strain::PairScore> pairs;
    for (Index i = 0; i < frames.shape.z; ++i) {
      context.progress("tracking", static_cast<double>(i) / static_cast<double>(frames.shape.z));
      if (stream.push(frames.slice(i))) pairs.push_back(strain::score_of(stream.pair(), i - 1, i));
    }
    if (max_gap_ > 1) return strain::rank_pairs(context, frames, max_gap_, options_);
    strain::sort_best_first(pairs);
    return pairs;
  }

  void summarise(io::Json& summary, const strain::Result& result, const strain::PairScore& pair) const {
    summary = {{"pre_frame", pair.pre},
               {"post_frame", pair.post},
               {"nodes", result.valid.size()},
               {"valid_share", result.valid_share},
               {"mean_correlation", result.mean_correlation},
               {"fallback_share", result.fallback_share},
               {"quality", result.quality},
               {"mean_axial_strain", strain::score_of(result, 0, 1).mean_axial_strain}};
    if (!target_ || !background_) return;
    const strain::Contrast contrast = strain::compare(result, *target_, *background_);
    summary["strain_ratio"] = contrast.strain_ratio;
    summary["cnr"] = contrast.cnr;
    summary["target"] = to_json(contrast.target);
    summary["background"] = to_json(contrast.background);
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
