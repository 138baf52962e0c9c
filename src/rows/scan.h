#pragma once

// Reading a table's live rows.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "base/resources.h"
#include "base/units.h"
#include "rows/read/file_scan.h"

namespace icekeel::rows {

/// A reader of one snapshot, file by file: take tasks from `planner`, and give each to a `FileScan`.
struct TableReader {
  TableReader(const table::Table& table, const Snapshot* snapshot, const Predicate& filter,
              const Resources& resources);

  table::ScanPlanner planner;
  DeleteLoader deletes;
};

/// How many threads can usefully share one file.
int parts_of(const ContentFile& file);

/// The manifests, files and rows that a table scan read.
struct ScanCounts {
  table::PruningCounts pruning;
  std::int64_t data_files_read = 0;
  FileScanCounts files;
  std::int64_t rows = 0;

  void add(const FileScanCounts& file, FilePart part);
};

/// "read 2 of 50 manifests, 7 of 577 data files and 7 of 9 row groups".
std::string describe(const ScanCounts& counts);

/// The callbacks that receive scanned rows.
struct BatchSink {
  /// Optional work on a batch that any thread may do, such as formatting it as text.
  std::function<std::string(const Batch&)> prepare;
  /// Called for one batch at a time, in the table's order, with what `prepare` gave.
  std::function<void(const Batch&, std::string prepared)> consume;
};

/// Reads on every thread, holds only a few batches at once, and stops reading once it has `limit` rows.
ScanCounts scan_table(const table::Table& table, const Snapshot* snapshot, const Selection& selection,
                      std::optional<std::int64_t> limit, const Resources& resources, const BatchSink& sink);

}  // namespace icekeel::rows
