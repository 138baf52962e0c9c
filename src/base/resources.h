#pragma once

#include <cstdint>
#include <functional>

#include "base/calendar.h"
#include "base/events.h"
#include "base/parallel.h"
#include "base/units.h"

namespace icekeel::inline base {

/// The threads, memory and clock that an operation may use, and its callbacks for reporting to the user.
struct Resources {
  Workers& workers = calling_thread_only();
  Events events;
  std::int64_t memory_bytes = gib;
  /// The time that a commit records, unless the table's metadata already has a later one.
  std::function<std::int64_t()> clock = current_time_ms;
};

}  // namespace icekeel::inline base
