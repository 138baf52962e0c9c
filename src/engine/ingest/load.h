#pragma once

#include "edit/create.h"
#include "edit/load/load.h"
#include "engine/ingest/ingest.h"

namespace icekeel {

/// An append of files' rows, or an overwrite with them.
struct LoadRequest {
  IngestRequest ingest;
  LoadOptions options;
  /// With one, a table that does not exist is created. The files give the columns that it lacks.
  std::optional<TableDefinition> creates;
  /// Parquet files become the table's where they lie, instead of being copied.
  bool is_in_place = false;
};

ChangeResult load_files(const Engine& engine, const LoadRequest& request, const Approver& approve);

}  // namespace icekeel
