// `convert`: any readable image or array, in another format.
#pragma once

#include "tasks/source.hpp"

namespace biokern::tasks {

/// Writes the format that the extension of `target` names, whole or not at all. With `like`, the values are a mask on
/// that image's grid, and get its geometry.
void convert(Context& context, const Source& source, const io::Path& target, const io::ReadOptions& options,
             const io::Header* like = nullptr);

}  // namespace biokern::tasks
