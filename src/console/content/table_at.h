#pragma once

#include "console/content/records.h"
#include "console/content/remembered.h"
#include "console/content/source.h"
#include "table/scan_planner.h"
#include "table/views/producers.h"

namespace icekeel::console {

/// Opens the catalog if need be, so it blocks.
using TableFinder = std::function<table::TableSource()>;

/// A table as of one snapshot, loaded when it is first read. Its methods block.
struct TableAt {
  SourcePtr source;
  std::shared_ptr<Remembered<table::Table>> table;
  /// Empty for the current snapshot.
  std::string snapshot_id;
  TableFinder find;

  /// The result refers to `loaded`.
  table::ViewRequest request(const table::Table& loaded) const {
    return {loaded, table::version_at(loaded.metadata, snapshot_id).snapshot, !snapshot_id.empty(),
            source->engine.resources().workers, source->engine.access().events};
  }

  std::vector<Json> records(void (*produce)(const table::ViewRequest&, const table::RowSink&),
                            const FetchContext& context) const {
    const auto loaded = table->get();
    context.check();
    const table::ViewRequest usual = request(*loaded);
    std::vector<Json> rows;
    produce({*loaded, usual.snapshot, usual.is_time_travel, usual.workers, context.watching(usual.events)},
            [&](const Json& row) { rows.push_back(row); });
    return rows;
  }
};

}  // namespace icekeel::console
