#pragma once

// The columns that every table has without declaring them, and those of a position delete file.

#include <vector>

#include "format/metadata.h"

namespace icekeel::inline format {

constexpr int row_file_id = 2147483646;
constexpr int row_position_id = 2147483645;
constexpr int row_spec_id = 2147483643;

/// `_pos`.
Field position_column();
/// `_row_id` and `_last_updated_sequence_number`.
std::vector<Field> lineage_columns();
/// Spark's `_change_type`, `_change_ordinal` and `_commit_snapshot_id`, and then `_commit_sequence_number`.
std::vector<Field> changelog_columns();

/// `file_path` and `pos`.
std::vector<Field> position_delete_columns();

/// `schema`, then `_file`, `_pos`, `_spec_id` and the lineage columns, unless it has columns of those names.
Schema with_metadata_columns(Schema schema);

/// The top-level column that leads to a field, with nothing else in its structs, as the newest schema that
/// has it declares it. Nothing if no schema has it outside lists and maps.
std::optional<Field> path_to_field(const TableMetadata& metadata, int field_id);
std::optional<Field> path_to_field(const std::vector<Field>& fields, int field_id);

}  // namespace icekeel::inline format
