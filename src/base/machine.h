#pragma once

// What this process may use. A container sees all of its host's memory and cores, and is killed or slowed
// if it takes them.

#include <cstdint>
#include <optional>
#include <string>

namespace icekeel::inline base {

/// The tightest of the process's control group and those above it, in either version of cgroups.
struct ContainerLimits {
  std::optional<std::int64_t> memory_bytes;
  /// Rounded up.
  std::optional<std::int64_t> cores;
};

/// `root` is the folder that holds `proc` and `sys`. What cannot be read is no limit.
ContainerLimits read_container_limits(const std::string& root = "");

/// The container's limit, or else the machine's memory.
std::int64_t usable_memory_bytes();
/// What `--memory` is if it is not given: 1 GiB, or more for many threads, but at most half of what is
/// usable.
std::int64_t default_memory_bytes(int threads, std::int64_t usable_bytes = usable_memory_bytes());
/// What `--threads` is if it is not given: one for each usable core, as far as the memory has room for them.
int default_threads(std::optional<std::int64_t> memory_bytes);

/// Has the allocator keep some MiB that are freed, for the next batch. Otherwise it hands them back to the
/// kernel, which must clear every page again.
void keep_freed_memory();

}  // namespace icekeel::inline base
