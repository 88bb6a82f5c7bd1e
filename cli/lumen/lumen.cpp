// `biokern lumen`: outlines and measures the lumen along an OCT pullback.
#include "biokern/io/lumen.hpp"

#include "cli/command.hpp"
#include "cli/run.hpp"
#include "core/text.hpp"
#include "report/lumen.hpp"

namespace biokern::cli {
namespace {

lumen::Corrections::Pin parse_pin(std::string_view text) {
  constexpr std::string_view kPrefix = "frame=";
  const std::size_t comma = text.find(',');
  const bool has_parts = text.starts_with(kPrefix) && comma != std::string_view::npos;
  const auto frame = has_parts ? to_integer(text.substr(kPrefix.size(), comma - kPrefix.size())) : std::nullopt;
  if (!frame) refuse("pin is '{}'; write it as frame=12,x=410,y=295", text);
  return {*frame, lumen::parse_point(text.substr(comma + 1))};
}

io::Json to_json(const lumen::Result& result) {
  const auto number = [](std::optional<double> value) { return value ? io::Json(*value) : io::Json(); };
  const auto site = [&](const std::optional<lumen::Site>& place) -> io::Json {
    if (!place) return {};
    return {{"frame", place->frame},
            {"position_mm", static_cast<double>(place->frame) * result.settings.frame_pitch_mm.value_or(NAN)},
            {"area_mm2", place->area_mm2}};
  };
  const lumen::Summary& summary = result.summary;
  return {{"frames", result.frames.size()},
          {"flagged_frames", std::ranges::count_if(result.frames, &lumen::Doubts::any, &lumen::Frame::doubts)},
          {"minimal_lumen_area_mm2", summary.minimum ? io::Json(summary.minimum->area_mm2) : io::Json()},
          {"area_stenosis", number(summary.area_stenosis)},
          {"lesion_length_mm", number(summary.lesion_length_mm)},
          {"volume_mm3", number(summary.volume_mm3)},
          {"minimum", site(summary.minimum)},
          {"flagged_minimum", site(summary.flagged_minimum)},
          {"reference_before", site(summary.reference_before)},
          {"reference_after", site(summary.reference_after)}};
}

class Lumen : public Command {
 public:
  OptionList positionals() override {
    return {option("pullback", path_, "A multi-frame DICOM file, a TIFF stack or a folder of frames").required()};
  }

  OptionList flags() override { return describe(output_) + describe(options_) + own_flags() + describe(read_options_); }

  void run(Context& context) override {
    Run run(context, "lumen", output_);
    run.add_input("pullback", path_);
    const lumen::Pullback pullback =
        run.timed("read", [&] { return io::open_pullback(context, path_, read_options_); });
    const lumen::Corrections corrections = gather_corrections(pullback.shape);
    lumen::Result result =
        run.timed("compute", [&] { return lumen::segment(context, pullback, options_, corrections); });

    run.record(describe(result.settings) + own_flags() + describe(read_options_));
    run.summary() = to_json(result);
    io::write_csv(run.file("frames.csv"), lumen::to_table(result));
    io::write_contours(run.file("contours.json"), result);
    io::write_corrections(run.file("corrections.json"), corrections, pullback.shape);
    io::Array mask = io::as_array(lumen::mask(context, result));
    mask.shape = {result.shape.z, result.shape.y, result.shape.x};
    io::write(context, run.file("mask.nii.gz"), mask);
    if (!result.settings.frame_pitch_mm) {
      context.warn("without --frame-pitch there are no references, lengths, volume or lumen.stl");
    } else if (!std::ranges::all_of(result.frames, &lumen::Frame::excluded)) {
      io::write_stl(run.file("lumen.stl"), lumen::mesh(result));
    }
    run.report("Lumen", [&](report::Page& page) {
      return report::describe_pullback(page, context, pullback, result, cut_degrees_);
    });
    run.finish();
  }

 private:
  OptionList own_flags() {
    return {
        option("corrections", corrections_path_, "The corrections.json of an earlier run; the next three add to it"),
        option("pin", pins_, "A point that a contour must pass through: frame=12,x=410,y=295; repeatable"),
        option("exclude", excluded_, "Frames to leave out of the summary, as in 7,20:25; repeatable"),
        option("frames", range_, "The only frames in the summary, as in 10:200"),
        option("cut-angle", cut_degrees_, "Direction of the report's cut, in degrees clockwise from the right",
               between(0, 359))};
  }

  [[nodiscard]] lumen::Corrections gather_corrections(Shape shape) const {
    lumen::Corrections corrections;
    if (!corrections_path_.empty()) corrections = io::read_corrections(corrections_path_, shape);
    for (const std::string& pin : pins_) corrections.pins.push_back(parse_pin(pin));
    for (const std::string& list : excluded_) {
      for (const std::string_view item : split(list, ',')) {
        const auto single = to_integer(item);
        const Range range = single ? Range{*single, *single + 1} : parse_range(item);
        if (range.begin < 0 || range.end > shape.z) refuse("exclude is {}, but the frames are 0:{}", item, shape.z);
        for (Index frame = range.begin; frame < range.end; ++frame) corrections.excluded.push_back(frame);
      }
    }
    if (!range_.empty()) corrections.range = parse_range(range_);
    return corrections;
  }

  std::filesystem::path path_;
  Output output_;
  lumen::Options options_;
  io::PullbackReadOptions read_options_;
  std::filesystem::path corrections_path_;
  std::vector<std::string> pins_;
  std::vector<std::string> excluded_;
  std::string range_;
  int cut_degrees_ = 0;
};

const Registered<Lumen> registered({"lumen", "Outline and measure the lumen along an intravascular OCT pullback",
                                    "biokern lumen frames --pixel-size 0.0067 --frame-pitch 0.2 -o out"});

}  // namespace
}  // namespace biokern::cli
