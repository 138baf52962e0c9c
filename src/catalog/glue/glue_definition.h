#pragma once

// Glue's definition of a table, as JSON. `table` is always the "Table" of a reply.

#include "base/json/fwd.h"
#include "catalog/pointer/pointers.h"

namespace icekeel::catalog {

CatalogEntry glue_entry(const std::string& database, const Json& table);

/// All of `table` that Glue takes back. An update replaces the definition, so what is left out is lost.
Json glue_table_input(const Json& table);

/// `table` as it should be after `change`: its pointer, and whatever else the change has made stale.
Json swapped_glue_table(const Json& table, const PointerSwap& change);

Json new_glue_table(const std::string& name, const MetadataFile& file);

}  // namespace icekeel::catalog
