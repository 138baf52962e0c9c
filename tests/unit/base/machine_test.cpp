#include "base/machine.h"

#include <fstream>
#include <map>

#include "base/units.h"
#include "support/assertions.h"

namespace icekeel::inline base {
namespace {

ContainerLimits limits_of(const std::map<std::string, std::string>& files) {
  const ScratchFolder root;
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root.path() / name).parent_path());
    std::ofstream(root.path() / name) << text;
  }
  return read_container_limits(root.path());
}

TEST(Machine, TheTightestGroupAboveTheProcessSetsItsLimits) {
  const ContainerLimits limits = limits_of({{"proc/self/cgroup", "0::/pod/app\n"},
                                            {"sys/fs/cgroup/pod/memory.max", "536870912\n"},
                                            {"sys/fs/cgroup/pod/app/memory.max", "max\n"},
                                            {"sys/fs/cgroup/pod/cpu.max", "max 100000\n"},
                                            {"sys/fs/cgroup/pod/app/cpu.max", "150000 100000\n"}});
  EXPECT_EQ(limits.memory_bytes, 512 * mib);
  EXPECT_EQ(limits.cores, 2);
}

TEST(Machine, AGroupThatIsMountedAtTheTopIsFoundInEitherVersion) {
  EXPECT_EQ(
      limits_of({{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/memory.max", "1073741824\n"}}).memory_bytes,
      gib);
  const ContainerLimits old =
      limits_of({{"proc/self/cgroup", "5:memory:/docker/1f\n3:cpu,cpuacct:/docker/1f\n"},
                 {"sys/fs/cgroup/memory/memory.limit_in_bytes", "1073741824\n"},
                 {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n"},
                 {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"}});
  EXPECT_EQ(old.memory_bytes, gib);
  EXPECT_EQ(old.cores, std::nullopt);
}

TEST(Machine, AnUnreadableLimitCountsAsUnset) {
  EXPECT_EQ(limits_of({}).memory_bytes, std::nullopt);
  EXPECT_EQ(
      limits_of({{"proc/self/cgroup", "junk\n0::/\n"}, {"sys/fs/cgroup/memory.max", "lots"}}).memory_bytes,
      std::nullopt);
}

TEST(Machine, TheDefaultsLeaveHalfOfAContainerFree) {
  EXPECT_EQ(default_memory_bytes(2, 24 * gib), gib);
  EXPECT_EQ(default_memory_bytes(16, 24 * gib), 4 * gib);
  EXPECT_EQ(default_memory_bytes(16, 512 * mib), 256 * mib);
  EXPECT_EQ(default_threads(64 * mib), 1);
}

}  // namespace
}  // namespace icekeel::inline base
