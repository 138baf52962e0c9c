#pragma once

#include "engine/changes/change.h"
#include "replica/destination.h"
#include "replica/replicate.h"

namespace icekeel::engine {

/// A table to copy, and where its replica goes.
struct ReplicateRequest {
  std::string table;
  replica::ReplicaDestination destination;
  replica::ReplicaOptions options;
};

ChangeResult replicate_table(const Engine& engine, const ReplicateRequest& request, const Approver& approve);

}  // namespace icekeel::engine
