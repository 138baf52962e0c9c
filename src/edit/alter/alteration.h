#pragma once

// The changes that can be made to a table's definition, as values, and their syntax.

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "edit/ddl.h"

namespace icekeel::edit {

/// A position among a struct's fields.
struct Position {
  /// The keyword that gives the position.
  enum class Kind : std::uint8_t { last, first, before, after };
  Kind kind = Kind::last;
  /// For `before` and `after`: a field of the same struct, by its own name or its whole path.
  ColumnPath sibling;
};

/// Adds a column, at any depth.
struct AddColumn {
  /// Empty for the top level. A list or a map stands for the struct that it holds.
  ColumnPath parent;
  Field field;
  Position position;
};
/// Drops a column.
struct DropColumn {
  ColumnPath column;
};
/// Renames a column.
struct RenameColumn {
  ColumnPath column;
  /// The new name, alone or after the column's parents.
  ColumnPath name;
};
/// Adds a name to the name mapping, for files without field ids.
struct MapColumn {
  /// What those files call the column, alone or after its parents.
  ColumnPath stored_name;
  ColumnPath column;
};
/// Moves a column within its struct.
struct MoveColumn {
  ColumnPath column;
  Position position;
};
/// Promotes a column to a wider type.
struct WidenColumn {
  ColumnPath column;
  Type type;
};
/// Makes a required column optional.
struct MakeOptional {
  ColumnPath column;
};
/// Sets a column's write default.
struct SetColumnDefault {
  ColumnPath column;
  /// The default as SQL text, since it can be parsed only with the column's type.
  std::string literal;
};
/// Sets or removes a column's comment.
struct SetColumnComment {
  ColumnPath column;
  /// Empty to remove it.
  std::string comment;
};
/// Replaces the table's identifier fields.
struct SetIdentifiers {
  std::vector<ColumnPath> columns;
};
/// Adds a field to the partition spec.
struct AddPartitionField {
  PartitionTerm term;
};
/// Drops a field from the partition spec.
struct DropPartitionField {
  /// The field's transform and column, or its name as if that were a column.
  PartitionTerm term;
};
/// Replaces the sort order. With no terms, the table becomes unsorted.
struct SortBy {
  std::vector<SortTerm> terms;
};
/// Sets a table property.
struct SetProperty {
  std::string key;
  std::string value;
};
/// Removes a table property.
struct UnsetProperty {
  std::string key;
};

using Alteration = std::variant<AddColumn, DropColumn, RenameColumn, MapColumn, MoveColumn, WidenColumn,
                                MakeOptional, SetColumnDefault, SetColumnComment, SetIdentifiers,
                                AddPartitionField, DropPartitionField, SortBy, SetProperty, UnsetProperty>;

/// The name, help and parser of one flag of `alter`.
struct AlterationSyntax {
  /// Such as "add-column".
  std::string_view name;
  /// The placeholder for the flag's value, for help. Empty if the flag takes no value.
  std::string_view value;
  std::string_view summary;
  /// Throws a usage error.
  std::vector<Alteration> (*parse)(std::string_view text);
};

const std::vector<AlterationSyntax>& alteration_syntaxes();

}  // namespace icekeel::edit
