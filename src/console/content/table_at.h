#pragma once

#include "console/content/records.h"
#include "console/content/remembered.h"
#include "console/content/source.h"
#include "table/views/producers.h"
#include "table/scan_planner.h"

namespace icekeel {

/// Opens the catalog if need be, so it blocks.
using TableFinder = std::function<TableSource()>;

/// A table as of one snapshot, loaded when it is first read. Its methods block.
struct TableAt {
  SourcePtr source;
  std::shared_ptr<Remembered<Table>> table;
  /// Empty for the current one.
  std::string snapshot_id;
  TableFinder find;

  /// The result refers to `loaded`.
  ViewRequest request(const Table& loaded) const {
    return {loaded, version_at(loaded.metadata, snapshot_id).snapshot, !snapshot_id.empty(),
            source->engine.resources().workers, source->engine.access().events};
  }

  std::vector<Json> records(void (*produce)(const ViewRequest&, const RowSink&), const FetchContext& context) const {
    const auto loaded = table->get();
    context.check();
    const ViewRequest usual = request(*loaded);
    std::vector<Json> rows;
    produce({*loaded, usual.snapshot, usual.is_time_travel, usual.workers, context.watching(usual.events)},
            [&](const Json& row) { rows.push_back(row); });
    return rows;
  }
};

}  // namespace icekeel
