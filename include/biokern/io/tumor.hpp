// prompt.json: everything that decides a tumour mask, apart from the image. docs/tumor.md gives the format.
#pragma once

#include <filesystem>

#include "biokern/io/nesting.hpp"
#include "biokern/tumor.hpp"

namespace biokern::io {

struct PromptFile {
  /// Of the image that was prompted.
  Shape shape;
  Spacing spacing_mm;
  /// As the user gave them: automatic values stay automatic.
  tumor::Options options;
  std::vector<tumor::Prompt> lesions;
};

/// Throws InvalidInput, naming the file, for anything but a prompt of this version or an earlier one.
/// The axes of `spacing_mm` that are known replace the file's; a diameter needs them to become a box.
[[nodiscard]] PromptFile read_prompt(const std::filesystem::path& path, const Spacing& spacing_mm = {},
                                     int max_nesting = kMaxNesting);
void write_prompt(const std::filesystem::path& path, const PromptFile& prompt);

}  // namespace biokern::io
