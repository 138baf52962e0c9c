#pragma once

#include "engine/changes/change.h"
#include "replica/replicate.h"
#include "replica/destination.h"

namespace icekeel {

/// A table to copy, and where its replica goes.
struct ReplicateRequest {
  std::string table;
  ReplicaDestination destination;
  ReplicaOptions options;
};

ChangeResult replicate_table(const Engine& engine, const ReplicateRequest& request, const Approver& approve);

}  // namespace icekeel
