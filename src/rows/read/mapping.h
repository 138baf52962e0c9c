#pragma once

#include <optional>
#include <string>
#include <vector>

#include "format/metadata.h"
#include "rows/read/stored_file.h"

namespace icekeel::rows {

/// One entry of a name mapping: the id of the columns that have any of these names and no id.
struct NameRule {
  std::vector<std::string> names;
  std::optional<int> id;
  std::vector<NameRule> fields;
};

/// The table's `schema.name-mapping.default`. Empty if it has none.
std::vector<NameRule> name_rules(const TableMetadata& metadata);

void apply_name_rules(const std::vector<NameRule>& rules, std::vector<StoredField>& fields);

}  // namespace icekeel::rows
