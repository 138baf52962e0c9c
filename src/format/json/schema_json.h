#pragma once

// Private to this layer: the parts of the metadata JSON that describe columns.

#include "format/json/json_reader.h"
#include "format/metadata.h"

namespace icekeel::inline format {

Schema parse_schema(JsonElement element);
/// The fields are not yet bound to a schema.
std::vector<PartitionField> parse_partition_fields(JsonElement element);
PartitionSpec parse_partition_spec(JsonElement element);
SortOrder parse_sort_order(JsonElement element);

}  // namespace icekeel::inline format
