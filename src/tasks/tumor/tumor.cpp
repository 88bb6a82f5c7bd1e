#include "tasks/tumor/tumor.hpp"

#include "core/host_copy.hpp"
#include "report/tumor.hpp"
#include "tasks/run.hpp"
#include "tasks/tumor/lesions.hpp"

namespace biokern::tasks {

OptionList Tumor::describe_flags() {
  return Prompting::describe_flags() + describe(truth) +
         OptionList{choice("mask-format", mask_format_, {"nifti", "nrrd"}, "Write mask.nii.gz or mask.nrrd")};
}

void Tumor::read(Run& run) {
  if (truth.source.empty() && truth.label) refuse("--truth-label needs --truth");
  Prompting::read(run);
  if (truth.source.empty()) return;
  true_mask_ = truth.read(run.context, scan.header, reading.resample);
  run.add_input("truth", truth.source, &true_mask_.header);
}

void Tumor::compute(Run& run) {
  gather();
  result = tumor::segment(run.context, scan.pixels, prompt.lesions, prompt.options);
  warn_unless_calibrated(run.context, result.lesions, prompt.spacing_mm);
  lesions = to_table(result);
  run.summary["lesions"] = summary_of(result.lesions, lesions);
  if (!truth.source.empty()) {
    agreement_ = tumor::compare(run.context, result, true_mask_.pixels);
    run.summary.update(summary_of(*agreement_));
  }
  options = result.settings;
}

void Tumor::save(Run& run) {
  const Geometry& geometry = scan.header.geometry;
  const Image<std::uint8_t> mask = on_host(run.context, result.mask);
  io::write(run.context, run.file(mask_format_ == MaskFormat::nifti ? "mask.nii.gz" : "mask.nrrd"),
            io::as_array(mask, geometry.placement));
  io::write_csv(run.file("lesions.csv"), lesions);
  if (has_volume(result.lesions) && is_calibrated(result.lesions, geometry.spacing_mm))
    io::write_stl(run.file("tumor.stl"), tumor::surface(result.lesions, geometry));
  io::write_prompt(run.file("prompt.json"), prompt);
  run.report("Tumour segmentation", [&](report::Page& page) {
    if (agreement_) report::add_agreement(page, *agreement_);
    Image<float> copy;
    const report::TumorScene scene{on_host(run.context, scan.pixels, copy), mask, true_mask_.pixels,
                                   scan.header.white_is_zero};
    return report::add_tumors(run.context, page, scene, prompt.lesions, result);
  });
}

}  // namespace biokern::tasks
