#pragma once

// The parts of table metadata as the spec's JSON, with keys in the order that Java writes them.

#include "base/json/fwd.h"
#include "format/metadata.h"

namespace icekeel::inline format {

Json type_to_json(const Type& type);
Json schema_to_json(const Schema& schema);
Json spec_to_json(const PartitionSpec& spec);
Json sort_order_to_json(const SortOrder& order);
Json snapshot_to_json(const Snapshot& snapshot);
Json ref_to_json(const SnapshotRef& ref);

/// These three compare everything except the schema id, spec id or order id.
bool same_columns(const Schema& a, const Schema& b);
bool same_fields(const PartitionSpec& a, const PartitionSpec& b);
bool same_fields(const SortOrder& a, const SortOrder& b);

}  // namespace icekeel::inline format
