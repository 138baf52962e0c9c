#pragma once

// Protects the uncommitted files of streaming jobs from orphan removal.

#include <string>
#include <string_view>
#include <vector>

#include "maintain/storage/reachability/reachable_files.h"
#include "policy/thresholds.h"
#include "table/history/writer_marks.h"

namespace icekeel::maintain {

/// Recognizes files that no snapshot references, but that a stopped streaming job will commit when it
/// restarts.
class PendingFiles {
 public:
  PendingFiles(const table::Table& table, const policy::Thresholds& thresholds, std::int64_t now_ms);

  /// Call this for every unused file before calling `has`. Flink lists a checkpoint's files in a temporary
  /// manifest until it has committed them, and this reads each such manifest whose checkpoint is not in the
  /// table.
  void add_listed(std::string_view location);

  bool has(std::string_view location, std::int64_t modified_ms);

 private:
  bool is_pending_manifest(std::string_view name) const;

  const table::Table& table_;
  const policy::Thresholds& thresholds_;
  std::int64_t now_ms_;
  RealNames names_;
  /// The writer marks of every branch.
  std::vector<table::WriterMark> marks_;
  std::set<std::string> flink_files_;
};

}  // namespace icekeel::maintain
