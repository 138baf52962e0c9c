#pragma once

#include <arrow/ipc/options.h>

#include "base/limits.h"

namespace icekeel::rows {

/// Arrow's `IpcReadOptions` or `IpcWriteOptions`, for one thread and for columns as deep as we allow.
template <typename Options>
Options ipc_options() {
  Options options;
  options.use_threads = false;
  // Each map is two levels in Arrow.
  options.max_recursion_depth = 2 * (limits::nesting_depth + 2);
  return options;
}

}  // namespace icekeel::rows
