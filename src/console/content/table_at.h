#pragma once

#include "console/content/records.h"
#include "console/content/remembered.h"
#include "console/content/source.h"
#include "table/views/producers.h"

namespace icekeel {

/// A table as of one snapshot, loaded when it is first read. Its methods block.
struct TableAt {
  SourcePtr source;
  std::shared_ptr<Remembered<Table>> table;
  /// Empty for the current one.
  std::string snapshot_id;

  /// The result refers to `loaded`.
  ViewRequest request(const Table& loaded) const {
    return {loaded, version_at(loaded.metadata, snapshot_id).snapshot, !snapshot_id.empty(),
            source->means->resources.workers, source->access.events};
  }

  std::vector<Json> records(void (*produce)(const ViewRequest&, const RowSink&), const Errand& errand) const {
    const auto loaded = table->get();
    errand.check();
    const ViewRequest usual = request(*loaded);
    std::vector<Json> rows;
    produce({*loaded, usual.snapshot, usual.is_time_travel, usual.workers, errand.watching(usual.events)},
            [&](const Json& row) { rows.push_back(row); });
    return rows;
  }
};

}  // namespace icekeel
