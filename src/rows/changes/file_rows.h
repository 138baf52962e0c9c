#pragma once

#include <functional>
#include <span>

#include "rows/scan.h"

namespace icekeel::rows {

/// Some of the rows of a data file.
struct FileRows {
  table::PlacedFile data;
  /// The positions that are left out.
  Positions skipped;
  /// For the caller's own use: which of several commits the rows are from.
  std::size_t commit = 0;

  static FileRows only(table::PlacedFile data, const Positions& positions, std::size_t commit = 0);
};

/// The live rows of each task's file.
std::vector<FileRows> live_rows(const table::Table& table, TableReader& reader,
                                std::span<const table::ScanTask> tasks, Workers& workers);

/// Gets a batch of rows, and the index of their file.
using FileRowsSink = std::function<void(std::size_t file, const Batch& batch)>;

/// Reads on every thread, and calls `consume` for one batch at a time, in order.
void scan_in_order(const table::Table& table, std::span<const FileRows> files, const Selection& selection,
                   const Resources& resources, const FileRowsSink& consume);

/// Calls `consume` on the threads that read, in no order.
void scan_in_parallel(const table::Table& table, std::span<const FileRows> files, const Selection& selection,
                      const Resources& resources, const FileRowsSink& consume);

}  // namespace icekeel::rows
