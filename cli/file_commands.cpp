// `biokern info` and `biokern convert`.
#include "cli/command.hpp"
#include "tasks/files/convert.hpp"
#include "tasks/files/info.hpp"

namespace biokern::cli {
namespace {

using io::Json;

std::string readable(const Json& value) {
  if (value.is_null()) return "unknown";
  if (value.is_string()) return value;
  if (value.is_number_float()) return fmt::format("{:.7g}", value.get<double>() + 0.0);
  if (value.is_primitive()) return value.dump();
  std::string text;
  for (const auto& [name, item] : value.items()) {
    const std::string shown = item.is_array() ? fmt::format("({})", readable(item)) : readable(item);
    text += fmt::format("{}{}{}", text.empty() ? "" : ", ", value.is_object() ? name + " " : "", shown);
  }
  return text;
}

class Info : public Command {
 public:
  Info() : Command({"info", "Show what is read from a file", "biokern info scan.nii.gz --json"}) {}

  OptionList positionals() override {
    return {option("file", path_, "An image, array, folder or sequence file").required()};
  }

  OptionList flags() override { return OptionList{option("json", json_, "Print JSON")} + describe(options_); }

  void run(Context& context) override {
    const Json facts = tasks::facts_of(context, path_, options_);
    if (json_) return print(io::to_text(facts));
    for (const auto& [name, value] : facts.items()) print(fmt::format("{:<14} {}\n", name, readable(value)));
  }

 private:
  io::Path path_;
  bool json_ = false;
  io::ReadOptions options_;
};

class Convert : public Command {
 public:
  Convert()
      : Command({"convert", "Write an image or array in another format", "biokern convert dicom_folder scan.nii.gz"}) {}

  OptionList positionals() override {
    return {
        option("input", input_.path, "An image, array or folder").required(),
        option("target", target_, "Ends in .npy .mat .h5 .tif .png .jpg .nii .nii.gz .nrrd .mha or .dcm").required()};
  }

  OptionList flags() override { return describe(options_); }
  void run(Context& context) override { tasks::convert(context, input_, target_, options_); }

 private:
  tasks::Source input_;
  io::Path target_;
  io::ReadOptions options_;
};

}  // namespace

void add_file_commands(Commands& commands) {
  commands.push_back(std::make_unique<Info>());
  commands.push_back(std::make_unique<Convert>());
}

}  // namespace biokern::cli
