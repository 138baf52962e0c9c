#pragma once

#include "edit/alter/alteration.h"
#include "engine/changes/change.h"

namespace icekeel::engine {

/// Changes to a table's schema, partition spec, sort order and properties, for one commit.
struct AlterRequest {
  std::string table;
  std::vector<edit::Alteration> alterations;
  /// Every data file moves to the resulting spec in the same commit.
  bool rewrites = false;
  /// Asked before the rewrite of a table that a sink upserts into.
  std::function<bool()> is_sink_stopped = [] { return false; };
};

ChangeResult alter_definition(const Engine& engine, const AlterRequest& request, const Approver& approve);

}  // namespace icekeel::engine
