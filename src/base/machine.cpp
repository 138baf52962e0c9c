#include "base/machine.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "base/parallel.h"
#include "base/text.h"
#include "base/units.h"

namespace icekeel::inline base {
namespace {

/// Returns the file's word at `index`, if that is a positive number. cgroups write "max" or -1 for no limit.
std::optional<std::int64_t> read_limit(const std::string& path, int index = 0) {
  std::ifstream file(path);
  std::string word;
  for (int i = 0; i <= index; ++i) {
    if (!(file >> word)) return std::nullopt;
  }
  const auto number = parse_integer(word);
  return number > 0 ? number : std::nullopt;
}

void tighten(std::optional<std::int64_t>& limit, std::optional<std::int64_t> by) {
  if (by) limit = std::min(limit.value_or(*by), *by);
}

void read_group(const std::string& folder, ContainerLimits& limits) {
  tighten(limits.memory_bytes, read_limit(folder + "/memory.max"));
  tighten(limits.memory_bytes, read_limit(folder + "/memory.limit_in_bytes"));
  for (const auto& [quota, period] :
       {std::pair(read_limit(folder + "/cpu.max"), read_limit(folder + "/cpu.max", 1)),
        std::pair(read_limit(folder + "/cpu.cfs_quota_us"), read_limit(folder + "/cpu.cfs_period_us"))}) {
    if (quota && period) tighten(limits.cores, ((*quota - 1) / *period) + 1);
  }
}

const ContainerLimits& own_limits() {
  static const ContainerLimits limits = read_container_limits();
  return limits;
}

}  // namespace

ContainerLimits read_container_limits(const std::string& root) {
  ContainerLimits limits;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    // "ID:CONTROLLERS:PATH". In a container the path may be the host's, with the group mounted at the top.
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const std::string controllers = line.substr(first + 1, second - first - 1);
    if (!controllers.empty() && !controllers.contains("memory") && !controllers.contains("cpu")) continue;
    std::string folder = root + "/sys/fs/cgroup";
    for (const std::string& part : split(controllers + line.substr(second + 1), '/'))
      read_group(folder += "/" + part, limits);
  }
  return limits;
}

std::int64_t usable_memory_bytes() {
  const std::int64_t physical = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
  return std::min(physical, own_limits().memory_bytes.value_or(physical));
}

std::int64_t default_memory_bytes(int threads, std::int64_t usable_bytes) {
  return std::min(std::max(gib, 256 * mib * threads), usable_bytes / 2);
}

int default_threads(std::optional<std::int64_t> memory_bytes) {
  constexpr std::int64_t min_bytes_per_thread = 64 * mib;
  const std::int64_t room = memory_bytes.value_or(usable_memory_bytes() / 2) / min_bytes_per_thread;
  const std::int64_t cores = available_cores();
  return static_cast<int>(
      std::clamp<std::int64_t>(room, 1, std::min(cores, own_limits().cores.value_or(cores))));
}

void keep_freed_memory() {
  ::mallopt(M_MMAP_THRESHOLD, 4 * mib);
  ::mallopt(M_TRIM_THRESHOLD, 16 * mib);
}

}  // namespace icekeel::inline base
