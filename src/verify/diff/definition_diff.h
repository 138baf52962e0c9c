#pragma once

#include "table/table.h"

namespace icekeel::verify {

struct ColumnDifference {
  /// "added", "dropped", "renamed", "type", "required" or "default".
  std::string change;
  std::string column;
  std::optional<std::string> before;
  std::optional<std::string> after;
};

/// By field id, at any depth.
std::vector<ColumnDifference> diff_schemas(const Schema& before, const Schema& after);

/// `schema`, but with the type of `other` for each column that was widened to it, so it reads the files of
/// both.
Schema widened_as(Schema schema, const Schema& other);

/// A branch has today's, and any other ref those of the commit that made its snapshot. Nothing if the
/// metadata file of that commit is gone.
std::optional<Properties> properties_at(const table::Table& table, const std::string& ref);

/// A property that was set, changed or removed. Secrets are masked.
struct PropertyDifference {
  std::string key;
  std::optional<std::string> before;
  std::optional<std::string> after;
};

/// Without the records of loads and merges, which change with each, and are not for people to read.
std::vector<PropertyDifference> diff_properties(const Properties& before, const Properties& after);

/// The columns that pair old rows with new: those named, or else, before version 3, the table's identifier.
std::vector<Field> identity_columns(std::span<const std::string> names, const TableMetadata& table,
                                    const Schema& schema);

}  // namespace icekeel::verify
