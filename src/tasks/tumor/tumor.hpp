// `tumor`: from an image and prompts to a mask, measurements and a surface.
#pragma once

#include "tasks/tumor/prompting.hpp"
#include "tasks/tumor/truth.hpp"

namespace biokern::tasks {

class Tumor : public Prompting {
 public:
  Tumor()
      : Prompting({"tumor", "Segment tumours in CT or MR from a box and a stroke",
                   "biokern tumor ct --box x=120:180,y=200:260,z=40:55 --seeds seeds.nii.gz -o result"}) {}

  void read(Run& run) override;
  void compute(Run& run) override;
  void save(Run& run) override;

  Truth truth;

  tumor::Result result;
  Table lesions;

 private:
  enum class MaskFormat : std::uint8_t { nifti, nrrd };

  OptionList describe_flags() override;

  MaskFormat mask_format_ = MaskFormat::nifti;
  Loaded<std::uint8_t> true_mask_;
  std::optional<tumor::Agreement> agreement_;
};

}  // namespace biokern::tasks
