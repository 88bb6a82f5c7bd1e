// Keeping the names of files, which often hold a patient's, out of what is shared.
#pragma once

#include <optional>
#include <vector>

#include "io/files.hpp"

namespace biokern::io {

/// Rewrites messages with labels in place of paths.
class Anonymiser {
 public:
  /// Also hides whatever lies beside `path` or, for a folder, in it. A path keeps the first label that it is given.
  void hide(const Path& path, const std::string& label);

  [[nodiscard]] std::string operator()(std::string_view message) const;

 private:
  struct Name {
    std::string text;
    /// Empty for a folder that is hidden only as the start of a longer path.
    std::string label;
  };

  std::vector<Name> names_;
};

/// The code of `burned_in_warning`. After it, a report shows no pictures.
inline constexpr std::string_view kBurnedIn = "burned_in_text";
[[nodiscard]] Warning burned_in_warning(const Path& source);

/// Enough to find a file or folder again, without its name: one byte of a checksum for each step of its path, and a
/// fingerprint of its content. Empty for a pipe.
[[nodiscard]] std::string locator_of(const Path& path);

/// What `locator` stands for: where it was, or moved along with the working folder or a folder above `result`.
[[nodiscard]] std::optional<Path> locate(std::string_view locator, const Path& result);

}  // namespace biokern::io
