#pragma once

// Glue's definition of a table, as JSON. `table` is always the "Table" of a reply.

#include "base/json/fwd.h"
#include "catalog/pointer/pointers.h"

namespace icekeel::catalog {

CatalogEntry glue_entry(const std::string& database, const Json& table);

/// Returns every part of `table` that Glue accepts as input. An update replaces the whole definition, so
/// anything omitted is lost.
Json glue_table_input(const Json& table);

/// Returns `table` as it should be after `change`, with the new metadata pointer and any other affected
/// fields updated.
Json swapped_glue_table(const Json& table, const PointerSwap& change);

/// A partitioned table comes without its partitions.
HiveTable glue_hive_table(const Json& table);
HivePartition glue_partition(const Json& partition);

Json new_glue_table(const std::string& name, const MetadataFile& file);

}  // namespace icekeel::catalog
