#pragma once

#include "edit/merge/options.h"
#include "engine/ingest/ingest.h"

namespace icekeel::engine {

/// A request to upsert and delete rows by key, from files.
struct MergeRequest {
  IngestRequest ingest;
  edit::MergeOptions options;
  /// By default the table's properties decide.
  std::optional<edit::WriteMode> mode;
};

ChangeResult merge_files(const Engine& engine, const MergeRequest& request, const Approver& approve);

}  // namespace icekeel::engine
