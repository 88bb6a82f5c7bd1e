// `tumor`: from an image and prompts to a mask, measurements and a surface.
#pragma once

#include "tasks/tumor/follow_up.hpp"
#include "tasks/tumor/prompting.hpp"
#include "tasks/tumor/truth.hpp"

namespace biokern::tasks {

class Tumor : public Prompting {
 public:
  Tumor()
      : Prompting({"tumor", "Segment and measure tumours from a box, a click or a diameter",
                   "biokern tumor ct --box x=120:180,y=200:260,z=40:55 -o result"}) {}

  void read(Run& run) override;
  void compute(Run& run) override;
  void save(Run& run) override;

  Truth truth;
  FollowUp follow_up;

  tumor::Result result;
  Table lesions;

 private:
  enum class MaskFormat : std::uint8_t { nifti, nrrd, dicom_seg };

  OptionList describe_flags() override;

  MaskFormat mask_format_ = MaskFormat::nifti;
  Loaded<std::uint8_t> true_mask_;
  std::optional<tumor::Agreement> agreement_;
};

}  // namespace biokern::tasks
