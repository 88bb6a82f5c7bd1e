// Boxes, strokes and diameters as flags and keywords give them.
#pragma once

#include <filesystem>

#include "biokern/tumor.hpp"

namespace biokern::io {

struct PromptFlags {
  std::vector<std::string> boxes;
  std::vector<std::string> diameters;
  std::vector<std::string> object_lines;
  std::vector<std::string> background_lines;
  double stroke_width = 3;
  std::filesystem::path seeds;
  std::filesystem::path prompt;
};

[[nodiscard]] OptionList describe(PromptFlags& flags);

/// Adds the flags' lesions to `lesions`. Their strokes, after `painted`, correct the lesions that were already there
/// and prompt the new ones.
void add_prompts(std::vector<tumor::Prompt>& lesions, const PromptFlags& flags, std::vector<tumor::Stroke> painted,
                 Shape shape, const Spacing& spacing_mm);

}  // namespace biokern::io
