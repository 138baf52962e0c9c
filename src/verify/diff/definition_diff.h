#pragma once

#include "table/table.h"

namespace icekeel::verify {

/// One change to one column between two schemas.
struct ColumnDifference {
  /// "added", "dropped", "renamed", "type", "required" or "default".
  std::string change;
  std::string column;
  std::optional<std::string> before;
  std::optional<std::string> after;
};

/// Matches columns by field id, at any depth.
std::vector<ColumnDifference> diff_schemas(const Schema& before, const Schema& after);

/// Returns `schema`, with the wider type of `other` for each promoted column, so that it can read the files
/// of both.
Schema widened_as(Schema schema, const Schema& other);

/// The table properties at `ref`: the current ones for a branch, and otherwise those at the snapshot's
/// commit. Nothing if the metadata file of that commit is gone.
std::optional<Properties> properties_at(const table::Table& table, const std::string& ref);

/// A property that was set, changed or removed. Secrets are masked.
struct PropertyDifference {
  std::string key;
  std::optional<std::string> before;
  std::optional<std::string> after;
};

/// Leaves out the internal properties that loads and merges keep, which change with every run.
std::vector<PropertyDifference> diff_properties(const Properties& before, const Properties& after);

/// The columns that pair old rows with new: `names`, or else, before version 3, the table's identifier
/// fields.
std::vector<Field> identity_columns(std::span<const std::string> names, const TableMetadata& table,
                                    const Schema& schema);

}  // namespace icekeel::verify
