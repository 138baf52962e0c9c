#pragma once

// The memory and cores that this process may use. A container sees all of its host's memory and cores, but is
// killed or throttled if it uses them.

#include <cstdint>
#include <optional>
#include <string>

namespace icekeel::inline base {

/// The tightest limits of the process's control group and its ancestors, in cgroups v1 or v2.
struct ContainerLimits {
  std::optional<std::int64_t> memory_bytes;
  /// The CPU quota, rounded up to whole cores.
  std::optional<std::int64_t> cores;
};

/// `root` is the folder that holds `proc` and `sys`. A limit that cannot be read counts as unset.
ContainerLimits read_container_limits(const std::string& root = "");

/// The container's limit, or else the machine's memory.
std::int64_t usable_memory_bytes();
/// The default for `--memory`: 1 GiB, or more for many threads, but at most half of the usable memory.
std::int64_t default_memory_bytes(int threads, std::int64_t usable_bytes = usable_memory_bytes());
/// The default for `--threads`: one for each usable core, but no more than the memory allows.
int default_threads(std::optional<std::int64_t> memory_bytes);

/// Makes the allocator keep a few MiB of freed memory for the next batch. Otherwise it returns the memory to
/// the kernel, which must zero every page again.
void keep_freed_memory();

}  // namespace icekeel::inline base
