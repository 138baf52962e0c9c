#pragma once

#include <array>

#include "rows/scan.h"

namespace icekeel::verify {

/// The files that one of two snapshots has and the other lacks.
struct DiffSide {
  std::unique_ptr<rows::TableReader> reader;
  std::vector<table::PlacedFile> files;
  /// The data files whose live rows may differ: those only on this side, and those with different deletes.
  std::vector<table::ScanTask> tasks;
};

/// The earlier side, then the later. The table must outlive them.
using FileDiff = std::array<DiffSide, 2>;

FileDiff diff_files(const table::Table& table, const Snapshot* from, const Snapshot* to,
                    const Resources& resources);

}  // namespace icekeel::verify
