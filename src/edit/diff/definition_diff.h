#pragma once

#include "table/table.h"

namespace icekeel {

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
std::optional<Properties> properties_at(const Table& table, const std::string& ref);

}  // namespace icekeel
