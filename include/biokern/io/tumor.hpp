// prompt.json: everything that decides a tumour mask, apart from the image. docs/tumor.md gives the format.
#pragma once

#include <filesystem>

#include "biokern/io/nesting.hpp"
#include "biokern/tumor.hpp"

namespace biokern::io {

/// A stroke's label as it is stored: "object" or "background". Any other throws InvalidInput.
[[nodiscard]] tumor::Seed parse_label(std::string_view label);
[[nodiscard]] std::string to_string(tumor::Seed label);

struct PromptFile {
  /// Of the image that was prompted.
  Shape shape;
  Spacing spacing_mm;
  /// As the user gave them: automatic values stay automatic.
  tumor::Options options;
  std::vector<tumor::Prompt> lesions;
  /// How many further channels were given beside the image.
  Index channels = 0;
};

/// Throws InvalidInput, naming the file, for anything but a prompt of this version or an earlier one.
/// The axes of `spacing_mm` that are known replace the file's, and those of `image_mm` stand in for the rest; a
/// diameter needs them to become a box.
[[nodiscard]] PromptFile read_prompt(const std::filesystem::path& path, const Spacing& spacing_mm = {},
                                     int max_nesting = kMaxNesting, const Spacing& image_mm = {});
void write_prompt(const std::filesystem::path& path, const PromptFile& prompt);

}  // namespace biokern::io
