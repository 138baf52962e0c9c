#pragma once

#include <array>

#include "rows/scan.h"

namespace icekeel::verify {

/// The files of one of two snapshots that the other lacks.
struct DiffSide {
  std::unique_ptr<rows::TableReader> reader;
  std::vector<table::PlacedFile> files;
  /// The data files whose live rows the other may lack: its own, and those with other deletes.
  std::vector<table::ScanTask> tasks;
};

/// The earlier side, then the later. The table must outlive them.
using FileDiff = std::array<DiffSide, 2>;

FileDiff diff_files(const table::Table& table, const Snapshot* from, const Snapshot* to,
                    const Resources& resources);

}  // namespace icekeel::verify
