// `biokern lumen`: outlines and measures the lumen along an OCT pullback.
#include "biokern/io/lumen.hpp"

#include "cli/command.hpp"
#include "cli/run.hpp"
#include "core/parallel.hpp"
#include "io/lumen/flags.hpp"
#include "io/summaries.hpp"
#include "report/lumen.hpp"

namespace biokern::cli {
namespace {

/// The mask, the contours and the mesh, side by side: together they take longer than finding the lumen.
void write_shapes(Context& context, Run& run, const lumen::Result& result) {
  if (!result.settings.frame_pitch_mm)
    context.warn("without --frame-pitch there are no references, lengths, volume or lumen.stl");
  const bool has_mesh = result.settings.frame_pitch_mm && !std::ranges::all_of(result.frames, &lumen::Frame::excluded);
  const std::array paths{run.file("mask.nii.gz"), run.file("contours.json"),
                         has_mesh ? run.file("lumen.stl") : io::Path()};
  parallel_tasks(context, has_mesh ? 3 : 2, [&](Index task, int /*worker*/) {
    if (task == 0) io::write_mask(context, paths[0], result);
    if (task == 1) io::write_contours(paths[1], result);
    if (task == 2) io::write_stl(paths[2], lumen::mesh(result));
  });
}

class Lumen : public Command {
 public:
  OptionList positionals() override {
    return {option("pullback", path_, "A multi-frame DICOM file, a TIFF stack or a folder of frames").required()};
  }

  OptionList flags() override {
    return describe(output_) + describe(options_) + own_flags() + describe(read_options_) +
           OptionList{io::nesting_option(correction_flags_.max_nesting)};
  }

  void run(Context& context) override {
    Run run(context, "lumen", output_);
    run.add_input("pullback", path_);
    const lumen::Pullback pullback =
        run.timed("read", [&] { return io::open_pullback(context, path_, read_options_); });
    const lumen::Corrections corrections = io::gather_corrections(correction_flags_, pullback.shape);
    lumen::Result result =
        run.timed("compute", [&] { return lumen::segment(context, pullback, options_, corrections); });

    run.record(describe(result.settings) + own_flags() + describe(read_options_));
    run.summary() = io::summary_of(result);
    io::write_csv(run.file("frames.csv"), lumen::to_table(result));
    io::write_corrections(run.file("corrections.json"), corrections, pullback.shape);
    write_shapes(context, run, result);
    run.report("Lumen",
               [&](report::Page& page) { return report::add_pullback(page, context, pullback, result, cut_degrees_); });
    run.finish();
  }

 private:
  OptionList own_flags() {
    return describe(correction_flags_) +
           OptionList{option("cut-angle", cut_degrees_,
                             "Direction of the report's cut, in degrees clockwise from the right", between(0, 359))};
  }

  std::filesystem::path path_;
  Output output_;
  lumen::Options options_;
  io::PullbackReadOptions read_options_;
  io::CorrectionFlags correction_flags_;
  int cut_degrees_ = 0;
};

const Registered<Lumen> registered({"lumen", "Outline and measure the lumen along an intravascular OCT pullback",
                                    "biokern lumen frames --pixel-size 0.0067 --frame-pitch 0.2 -o out"});

}  // namespace
}  // namespace biokern::cli
