#pragma once

#include "edit/create.h"
#include "edit/load/load.h"
#include "engine/ingest/ingest.h"

namespace icekeel::engine {

/// A request to append the rows of files to a table, or to overwrite with them.
struct LoadRequest {
  IngestRequest ingest;
  edit::LoadOptions options;
  /// If set, a missing table is created. Columns that the definition lacks are inferred from the files.
  std::optional<edit::TableDefinition> creates;
  /// Parquet files are added to the table in place, instead of being copied.
  bool is_in_place = false;
};

ChangeResult load_files(const Engine& engine, const LoadRequest& request, const Approver& approve);

}  // namespace icekeel::engine
