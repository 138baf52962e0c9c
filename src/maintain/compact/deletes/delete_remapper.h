#pragma once

// Moving the deletes that arrive during a compaction from its inputs to its outputs.
// docs/maintenance/concurrency.md says why that is sound.

#include <map>

#include "base/shared_cache.h"
#include "maintain/compact/deletes/row_maps.h"
#include "maintain/compact/head_files.h"
#include "maintain/compact/rewrite/proved_group.h"

namespace icekeel::maintain {

/// Remaps concurrent deletes, by comparing the head that a compaction read with later heads. Its arguments
/// must outlive it.
class DeleteRemapper {
 public:
  DeleteRemapper(const table::Table& table, HeadFiles& planned, const Resources& resources);
  ~DeleteRemapper();

  /// Updates each group's `concurrent` to the head `now`. It reads only new delete files, and writes and
  /// verifies deletes only for the groups whose deleted rows have changed.
  void carry(const HeadFiles& now, std::span<VerifiedGroup> groups);

 private:
  class Comparison;
  struct ReadDeletes;

  void add_positions(const table::PlacedFile& deletes, const std::string& path, Positions& positions);
  void replace_deletes(VerifiedGroup& group, std::vector<Positions> dead) const;

  const table::Table& table_;
  HeadFiles& planned_;
  const Resources& resources_;
  /// The index of each delete file in `planned_`.
  std::map<DeleteId, std::uint32_t> planned_deletes_;
  SharedCache<DeleteId, ReadDeletes> read_;
  RowMaps maps_;
};

}  // namespace icekeel::maintain
