#pragma once

// Files that no snapshot names, and that a stopped streaming job will commit when it restarts.

#include <string>
#include <string_view>
#include <vector>

#include "maintain/storage/reachability/reachable_files.h"
#include "policy/thresholds.h"
#include "table/history/writer_marks.h"

namespace icekeel::maintain {

class PendingFiles {
 public:
  PendingFiles(const table::Table& table, const policy::Thresholds& thresholds, std::int64_t now_ms);

  /// Call it first for every unused file. Flink keeps a checkpoint's files in a manifest of its own until it
  /// has committed them, and this reads each such manifest whose checkpoint the table does not show.
  void take_in(std::string_view location);

  bool has(std::string_view location, std::int64_t modified_ms);

 private:
  bool is_pending_manifest(std::string_view name) const;

  const table::Table& table_;
  const policy::Thresholds& thresholds_;
  std::int64_t now_ms_;
  RealNames names_;
  /// Of every branch.
  std::vector<table::WriterMark> marks_;
  std::set<std::string> flink_files_;
};

}  // namespace icekeel::maintain
