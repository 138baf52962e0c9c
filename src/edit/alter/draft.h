#pragma once

// Private to this folder: a table's definition while alterations are applied to it.

#include <string>
#include <vector>

#include "edit/alter/alteration.h"
#include "format/table_change.h"

namespace icekeel::edit {

/// A mutable copy of a table's definition, with the effects and warnings of the alterations so far.
struct Draft {
  explicit Draft(const TableMetadata& table);

  const TableMetadata& base;
  Schema schema;
  PartitionSpec spec;
  SortOrder order;
  Properties properties;
  int last_column_id;
  int last_partition_id;

  std::vector<std::string> effects;
  std::vector<std::string> warnings;
};

// Each throws a usage error for what is not allowed. One that would change nothing adds no effect.

// In columns.cpp.
void alter(Draft& draft, const AddColumn& add);
void alter(Draft& draft, const DropColumn& drop);
void alter(Draft& draft, const RenameColumn& rename);
void alter(Draft& draft, const MoveColumn& move);
void alter(Draft& draft, const WidenColumn& widen);
void alter(Draft& draft, const MakeOptional& make);
void alter(Draft& draft, const SetColumnDefault& set);
void alter(Draft& draft, const SetColumnComment& set);
void alter(Draft& draft, const SetIdentifiers& set);

// In layout.cpp.
void alter(Draft& draft, const AddPartitionField& add);
void alter(Draft& draft, const DropPartitionField& drop);
void alter(Draft& draft, const SortBy& sort);
/// Refuses a finished draft whose columns no longer suit its partitioning, past or present, or its order.
void check_layout(Draft& draft);

// In properties.cpp.
void alter(Draft& draft, const SetProperty& set);
void alter(Draft& draft, const UnsetProperty& unset);
void alter(Draft& draft, const MapColumn& map);
/// Call before `column` is renamed or, with no `name`, dropped. Java refuses to commit to a table whose
/// settings name a column that it lacks.
void carry_column_settings(Draft& draft, const Column& column, const std::optional<std::string>& name);

}  // namespace icekeel::edit
