#pragma once

#include <string_view>

#include "format/metadata.h"

namespace icekeel::inline format {

/// Parses a metadata file of format version 1, 2 or 3. Gzip is recognised by content, not by name.
TableMetadata parse_table_metadata(std::string_view file);

/// Parses the `partition-spec` key of a manifest's header, and binds it to the table's schemas.
PartitionSpec parse_manifest_spec(std::string_view json, int spec_id, const TableMetadata& metadata);

}  // namespace icekeel::inline format
