#pragma once

namespace biokern::cuda {

/// Whether this build holds code that the current GPU can run.
[[nodiscard]] bool has_kernels();

}  // namespace biokern::cuda
