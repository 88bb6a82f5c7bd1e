// `biokern convert`: any readable image or array, in the format that the output's extension names.
#include "biokern/io.hpp"
#include "cli/command.hpp"
#include "io/staging.hpp"

namespace biokern::cli {
namespace {

class Convert : public Command {
 public:
  OptionList positionals() override {
    return {
        option("input", input_, "An image, array or folder").required(),
        option("target", target_, "Ends in .npy .mat .h5 .tif .png .jpg .nii .nii.gz .nrrd .mha or .dcm").required()};
  }

  OptionList flags() override { return describe(options_); }

  void run(Context& context) override {
    io::StagedFile file(target_, {input_});
    io::write(context, file.path(), io::read(context, input_, options_));
    context.check_cancelled();
    file.commit();
  }

 private:
  std::filesystem::path input_;
  std::filesystem::path target_;
  io::ReadOptions options_;
};

const Registered<Convert> registered({"convert", "Write an image or array in another format",
                                      "biokern convert dicom_folder scan.nii.gz"});

}  // namespace
}  // namespace biokern::cli
