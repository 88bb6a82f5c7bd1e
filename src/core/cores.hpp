// How many cores the process may keep busy.
#pragma once

#include <filesystem>
#include <optional>

namespace biokern {

/// The least of the affinity mask, the control group's CPU quota and SLURM_CPUS_PER_TASK.
[[nodiscard]] int granted_cores();

/// The tightest quota of the process's control group and those above it, in cores rounded up. `root` stands for /.
[[nodiscard]] std::optional<int> cgroup_cores(const std::filesystem::path& root);

}  // namespace biokern
