#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "format/values/types.h"

namespace icekeel::edit {

/// A name mapping after a schema change.
struct EvolvedMapping {
  /// The same text, if nothing needed to change.
  std::string json;
  /// New column names that the mapping already gives to another column.
  std::vector<std::string> taken_names;
};

/// Returns a table's `schema.name-mapping.default`, with the names that `after` adds to `before`.
///
/// A name is never reassigned from the column that has it. Java does reassign it, and the values in imported
/// files then move to another column, or come back from a dropped column.
EvolvedMapping evolve_name_mapping(std::string_view json, const Schema& before, const Schema& after);

/// The mapping with `name` among those of a column of `schema`. Throws if another column has that name.
std::string with_mapped_name(std::string_view json, const Schema& schema, const Column& column,
                             const std::string& name);

/// Throws unless `json` is a name mapping that other engines can read.
void check_name_mapping(std::string_view json);

}  // namespace icekeel::edit
