#pragma once

// Private to this layer: the fields of manifests and their lists, in the order that Java writes them.

#include <string_view>
#include <vector>

#include "format/avro/writer.h"
#include "format/metadata.h"

namespace icekeel::inline format {

/// Throws if the type of a field's values is not known.
std::vector<Field> partition_tuple_fields(const PartitionSpec& spec);
std::vector<Field> manifest_entry_fields(int format_version, std::vector<Field> partition_tuple);
std::vector<Field> manifest_list_fields(int format_version);

/// A file of these records, with the table's format version in its header and the table's Avro codec.
avro::Writer start_metadata_avro(const TableMetadata& table, std::string_view record_name,
                                 const std::vector<Field>& fields, Properties header);

}  // namespace icekeel::inline format
