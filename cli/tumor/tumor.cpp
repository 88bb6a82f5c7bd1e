// `biokern tumor`: from an image and prompts to a mask, measurements and a surface.
#include "report/tumor.hpp"

#include "biokern/io/tumor.hpp"
#include "cli/command.hpp"
#include "cli/run.hpp"
#include "io/summaries.hpp"
#include "io/tumor/flags.hpp"

namespace biokern::cli {
namespace {

enum class MaskFormat : std::uint8_t { nifti, nrrd };

io::Json rows_of(const Table& table) {
  io::Json rows = io::Json::array();
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (const Table::Column& column : table.columns) {
      std::visit([&](const auto& cells) { rows[row][column.name] = cells[row]; }, column.values);
    }
  }
  return rows;
}

report::Facts facts_of(const tumor::Agreement& agreement) {
  const auto length = [&](double value) { return fmt::format("{:.2f} {}", value, agreement.in_mm ? "mm" : "voxels"); };
  return {{"Dice", fmt::format("{:.3f}", agreement.dice)},
          {"Overlap rate", fmt::format("{:.1f}%", 100 * agreement.overlap)},
          {"Mean surface distance", length(agreement.mean_distance)},
          {"95th percentile", length(agreement.distance_95)},
          {"Hausdorff distance", length(agreement.hausdorff)}};
}

class Tumor : public Command {
 public:
  OptionList positionals() override { return {option("image", path_, "A CT or MR volume, or one slice").required()}; }

  OptionList flags() override {
    return describe(output_) + describe(prompt_flags_) + describe(options_) + own_flags() + describe(read_options_) +
           OptionList{io::nesting_option(max_nesting_)};
  }

  void run(Context& context) override {
    Run run(context, "tumor", output_);
    // The spacing comes from the flag, or else the prompt, or else the image.
    read_options_.spacing_mm = stored_prompt(read_options_.spacing_mm).spacing_mm;
    const io::Array scan = run.read("image", path_, read_options_);
    const Image<float> image = run.timed("read", [&] { return io::to_grey(context, scan); });
    io::PromptFile prompt = stored_prompt(image.spacing_mm);
    if (!prompt.lesions.empty() && prompt.shape != image.shape()) {
      io::refuse_file(prompt_flags_.prompt, "was made for a {} image, but this one is {}", to_string(prompt.shape),
                      to_string(image.shape()));
    }
    prompt.shape = image.shape();
    if (!prompt.options.padding) prompt.options.padding = scan.padding;
    add_prompts(prompt.lesions, prompt_flags_, painted_strokes(context, run, scan), prompt.shape, prompt.spacing_mm);
    const Image<std::uint8_t> truth = read_truth(context, run, scan);

    tumor::Result result =
        run.timed("compute", [&] { return tumor::segment(context, image, prompt.lesions, prompt.options); });
    run.record(describe(result.settings) + describe(prompt_flags_) + own_flags());
    write_files(context, run, scan.geometry, result);
    io::write_prompt(run.file("prompt.json"), prompt);
    std::optional<tumor::Agreement> agreement;
    if (truth.size() > 0) {
      agreement = run.timed("compute", [&] { return tumor::compare(context, result, truth); });
      run.summary().update(io::summary_of(*agreement));
    }
    run.report("Tumour segmentation", [&](report::Page& page) {
      if (agreement) page.facts(facts_of(*agreement));
      return report::add_tumors(context, page, {image, result.mask, truth, scan.white_is_zero}, prompt.lesions, result);
    });
    run.finish();
  }

 private:
  OptionList own_flags() {
    return {option("truth", truth_path_, "A mask to compare with: Dice, overlap rate and surface distances"),
            option("truth-label", truth_label_, "The tumour's label in that mask; otherwise every label but 0",
                   between(1, 255)),
            choice("mask-format", mask_format_, {"nifti", "nrrd"}, "Write mask.nii.gz or mask.nrrd")};
  }

  /// The flags that were given replace what the file holds.
  io::PromptFile stored_prompt(const Spacing& spacing_mm) {
    if (prompt_flags_.prompt.empty()) return {{}, spacing_mm, options_, {}};
    // Not guarded as an input: a correction may go back into the folder that its prompt came from.
    io::PromptFile stored = io::read_prompt(prompt_flags_.prompt, spacing_mm, max_nesting_);
    const OptionList settings = describe(stored.options);
    const OptionList from_flags = describe(options_);
    for (std::size_t i = 0; i < settings.size(); ++i) {
      if (std::ranges::count(given, settings[i].name) > 0) settings[i].set(from_flags[i].read());
    }
    return stored;
  }

  Image<std::uint8_t> read_labels(Context& context, Run& run, const std::string& role,
                                  const std::filesystem::path& path, const io::Header& grid) const {
    const io::Array labels = run.read(role, path, {.resample = read_options_.resample});
    return run.timed("read", [&] { return io::to_labels(context, labels, grid, read_options_.resample); });
  }

  std::vector<tumor::Stroke> painted_strokes(Context& context, Run& run, const io::Header& grid) const {
    if (prompt_flags_.seeds.empty()) return {};
    const Image<std::uint8_t> labels = read_labels(context, run, "seeds", prompt_flags_.seeds, grid);
    try {
      return tumor::strokes_of(context, Image<tumor::Seed>(labels.storage(), labels.shape()));
    } catch (const InvalidInput& error) {
      io::refuse_file(prompt_flags_.seeds, "{}", error.what());
    }
  }

  Image<std::uint8_t> read_truth(Context& context, Run& run, const io::Header& grid) const {
    if (truth_path_.empty()) {
      if (truth_label_) refuse("--truth-label needs --truth");
      return {};
    }
    Image<std::uint8_t> truth = read_labels(context, run, "truth", truth_path_, grid);
    truth.spacing_mm = grid.geometry.spacing_mm;
    const std::uint8_t highest = std::ranges::max(truth);
    if (!truth_label_ && std::ranges::any_of(truth, [&](int label) { return label != 0 && label != highest; })) {
      context.warn("the truth has several labels, and all were taken as tumour; choose one with --truth-label");
    }
    for (std::uint8_t& label : truth) label = (truth_label_ ? label == *truth_label_ : label != 0) ? 1 : 0;
    if (std::ranges::max(truth) == 0) io::refuse_file(truth_path_, "marks no tumour; check the file and --truth-label");
    return truth;
  }

  void write_files(Context& context, Run& run, const Geometry& geometry, const tumor::Result& result) const {
    io::write(context, run.file(mask_format_ == MaskFormat::nifti ? "mask.nii.gz" : "mask.nrrd"),
              io::as_array(result.mask, geometry.placement));
    const Table table = to_table(result);
    io::write_csv(run.file("lesions.csv"), table);
    io::Json& rows = run.summary()["lesions"] = rows_of(table);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const tumor::Lesion& lesion = result.lesions[i];
      tumor::Options settings = lesion.settings;
      rows[i].update({{"box", to_string(lesion.box)}, {"settings", io::to_json(describe(settings))}});
    }
    const Spacing& mm = geometry.spacing_mm;
    const bool volume = std::ranges::any_of(result.lesions, [](const auto& lesion) { return lesion.box.z.size() > 1; });
    if (!mm.x || !mm.y || (volume && !mm.z)) {
      context.warn("without the spacing, sizes in millimetres and the surface are left out; give --spacing");
    } else if (volume) {
      io::write_stl(run.file("tumor.stl"), tumor::surface(result.lesions, geometry));
    }
  }

  std::filesystem::path path_;
  Output output_;
  io::PromptFlags prompt_flags_;
  int max_nesting_ = io::kMaxNesting;
  tumor::Options options_;
  io::ReadOptions read_options_;
  std::filesystem::path truth_path_;
  std::optional<int> truth_label_;
  MaskFormat mask_format_ = MaskFormat::nifti;
};

const Registered<Tumor> registered(
    {"tumor", "Segment tumours in CT or MR from a box and a stroke",
     "biokern tumor ct --box x=120:180,y=200:260,z=40:55 --seeds seeds.nii.gz -o result"});

}  // namespace
}  // namespace biokern::cli
