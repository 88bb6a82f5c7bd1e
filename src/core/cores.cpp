#include "core/cores.hpp"

#include <tbb/info.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>

#include "core/text.hpp"

namespace biokern {
namespace {

namespace fs = std::filesystem;

/// Version 2 has "QUOTA PERIOD" or "max PERIOD" in one file; version 1 has two files, and -1 for no limit.
std::optional<int> quota_in(const fs::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::min(std::ceil(quota / period), 1e6));
}

}  // namespace

std::optional<int> cgroup_cores(const fs::path& root) {
  std::optional<int> least;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const auto fields = split(line, ':');
    if (fields.size() < 3) continue;
    const bool is_unified = fields[1].empty();
    if (!is_unified && std::ranges::count(split(fields[1], ','), "cpu") == 0) continue;
    const fs::path mount = root / (is_unified ? "sys/fs/cgroup" : "sys/fs/cgroup/cpu");
    for (fs::path group = fs::path(fields[2]).relative_path();; group = group.parent_path()) {
      if (const auto cores = quota_in(mount / group)) least = std::min(*cores, least.value_or(*cores));
      if (group.empty()) break;
    }
  }
  return least;
}

int granted_cores() {
  static const std::optional<int> quota = cgroup_cores("/");
  const std::int64_t allowed = tbb::info::default_concurrency();
  const char* slurm = std::getenv("SLURM_CPUS_PER_TASK");
  const std::int64_t scheduled = slurm ? to_integer(slurm).value_or(0) : 0;
  return static_cast<int>(
      std::min<std::int64_t>({allowed, quota.value_or(allowed), scheduled > 0 ? scheduled : allowed}));
}

}  // namespace biokern
