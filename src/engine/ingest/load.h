#pragma once

#include "edit/create.h"
#include "edit/load/load.h"
#include "engine/ingest/ingest.h"

namespace icekeel::engine {

/// An append of files' rows, or an overwrite with them.
struct LoadRequest {
  IngestRequest ingest;
  edit::LoadOptions options;
  /// With one, a table that does not exist is created. The files give the columns that it lacks.
  std::optional<edit::TableDefinition> creates;
  /// Parquet files become the table's where they lie, instead of being copied.
  bool is_in_place = false;
};

ChangeResult load_files(const Engine& engine, const LoadRequest& request, const Approver& approve);

}  // namespace icekeel::engine
