#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "base/calendar.h"
#include "base/events.h"
#include "base/parallel.h"
#include "base/units.h"

namespace icekeel::inline base {

/// What the layers that write and delete share with the receipt of their run.
struct ReceiptLink {
  /// Each new snapshot names it. Set before the first write, and empty if the run keeps no receipt.
  std::string receipt_id;
  /// Deletions that no plan forecasts: old metadata files after a commit, and checksum files.
  std::atomic<std::int64_t> side_files_deleted = 0;
  std::atomic<std::int64_t> side_bytes_freed = 0;
  /// The bytes that were purged or restored.
  std::atomic<std::int64_t> bytes_left_quarantine = 0;
};

/// The threads, memory and clock that an operation may use, and its callbacks for reporting to the user.
struct Resources {
  Workers& workers = calling_thread_only();
  Events events;
  std::int64_t memory_bytes = gib;
  /// The time that a commit records, unless the table's metadata already has a later one.
  std::function<std::int64_t()> clock = current_time_ms;
  /// May be null.
  std::shared_ptr<ReceiptLink> receipt;
};

}  // namespace icekeel::inline base
