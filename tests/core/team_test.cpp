#include "core/team.hpp"

#include <unistd.h>

#include <fstream>

#include "core/cores.hpp"
#include "core/dispatch.hpp"
#include "support/backends.hpp"

namespace biokern {
namespace {

namespace fs = std::filesystem;

/// `cgroup_cores` of a file system that holds just `files`.
std::optional<int> cores_with(const std::vector<std::pair<std::string, std::string>>& files) {
  const fs::path root = fs::path(testing::TempDir()) / ("cgroup" + std::to_string(getpid()));
  for (const auto& [name, text] : files) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }
  const std::optional<int> cores = cgroup_cores(root);
  fs::remove_all(root);
  return cores;
}

TEST(Cores, TheTightestQuotaOfTheGroupAndThoseAboveItCounts) {
  EXPECT_EQ(cores_with({{"proc/self/cgroup", "0::/slurm/job/step"},
                        {"sys/fs/cgroup/slurm/cpu.max", "800000 100000"},
                        {"sys/fs/cgroup/slurm/job/cpu.max", "250000 100000"},
                        {"sys/fs/cgroup/slurm/job/step/cpu.max", "max 100000"}}),
            3);
  // In a container, the group's own files are at the top.
  EXPECT_EQ(cores_with({{"proc/self/cgroup", "3:cpuset:/\n2:cpu,cpuacct:/docker/1\n0::/"},
                        {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000"},
                        {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"}}),
            1);
  EXPECT_EQ(cores_with({{"proc/self/cgroup", "1:cpu:/"},
                        {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1"},
                        {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"}}),
            std::nullopt);
}

TEST(Team, MembersSpreadEvenlyOverEveryGpu) {
  std::vector<int> members(3);
  for (int member = 0; member < 16; ++member) ++members.at(gpu_of_member(member, 3));
  EXPECT_THAT(members, testing::ElementsAre(6, 5, 5));
}

TEST(Team, ManyInputsTogetherPayForStartingCuda) {
  if (gpu_count() == 0) GTEST_SKIP() << "no GPU";
  const Work work{.cpu_seconds = 0.05};
  Context context({}, 1);
  begin_input(context, {.member = 5, .inputs_left = 2});
  EXPECT_EQ(choose_backend(context, work), Backend::cpu);
  begin_input(context, {.member = 5, .inputs_left = 20});
  EXPECT_EQ(choose_backend(context, work), Backend::cuda);
  EXPECT_EQ(context.used_device().index, 5 % gpu_count());
}

}  // namespace
}  // namespace biokern
