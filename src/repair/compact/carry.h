#pragma once

// Moving the deletes that arrive during a compaction from its inputs to its outputs.
// docs/concurrency.md says why that is sound.

#include <map>

#include "base/shared_cache.h"
#include "repair/compact/head_files.h"
#include "repair/compact/proved_group.h"
#include "repair/compact/row_maps.h"

namespace icekeel {

/// Compares the table as a compaction read it with the table at later heads. Its arguments must outlive it.
class Carrier {
 public:
  Carrier(const Table& table, HeadFiles& planned, const RowResources& resources);
  ~Carrier();

  /// Brings each group's `meanwhile` up to `now`. It reads only the deletes that it has not seen, and writes
  /// and proves deletes only for the groups whose dead rows have changed.
  void carry(const HeadFiles& now, std::span<ProvedGroup> groups);

 private:
  class Comparison;
  struct ReadDeletes;

  void add_positions(const PlacedFile& deletes, const std::string& path, Positions& positions);
  void replace_deletes(ProvedGroup& group, std::vector<Positions> dead) const;

  const Table& table_;
  HeadFiles& planned_;
  const RowResources& resources_;
  /// Their indexes in `planned_`.
  std::map<DeleteId, std::uint32_t> planned_deletes_;
  SharedCache<DeleteId, ReadDeletes> read_;
  RowMaps maps_;
};

}  // namespace icekeel
