#pragma once

// The changes that can be made to a table's definition, as values, and their spelling.

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "edit/ddl.h"

namespace icekeel::edit {

/// A place among a struct's fields.
struct Position {
  enum class Kind : std::uint8_t { last, first, before, after };
  Kind kind = Kind::last;
  /// For `before` and `after`: a field of the same struct, by its own name or its whole path.
  ColumnPath sibling;
};

struct AddColumn {
  /// Empty for the top level. A list or a map stands for the struct that it holds.
  ColumnPath parent;
  Field field;
  Position position;
};
struct DropColumn {
  ColumnPath column;
};
struct RenameColumn {
  ColumnPath column;
  /// The new name, alone or after the column's parents.
  ColumnPath name;
};
/// For files without field ids.
struct MapColumn {
  /// What those files call the column, alone or after its parents.
  ColumnPath stored_name;
  ColumnPath column;
};
struct MoveColumn {
  ColumnPath column;
  Position position;
};
struct WidenColumn {
  ColumnPath column;
  Type type;
};
struct MakeOptional {
  ColumnPath column;
};
struct SetColumnDefault {
  ColumnPath column;
  /// As SQL, since only the column's type gives it a meaning.
  std::string literal;
};
struct SetColumnComment {
  ColumnPath column;
  /// Empty to remove it.
  std::string comment;
};
struct SetIdentifiers {
  std::vector<ColumnPath> columns;
};
struct AddPartitionField {
  PartitionTerm term;
};
struct DropPartitionField {
  /// The field's transform and column, or its name as if that were a column.
  PartitionTerm term;
};
struct SortBy {
  std::vector<SortTerm> terms;
};
struct SetProperty {
  std::string key;
  std::string value;
};
struct UnsetProperty {
  std::string key;
};

using Alteration = std::variant<AddColumn, DropColumn, RenameColumn, MapColumn, MoveColumn, WidenColumn,
                                MakeOptional, SetColumnDefault, SetColumnComment, SetIdentifiers,
                                AddPartitionField, DropPartitionField, SortBy, SetProperty, UnsetProperty>;

/// One way to ask for alterations in text.
struct AlterationSyntax {
  /// Such as "add-column".
  std::string_view name;
  /// What follows it, for help. Empty if nothing does.
  std::string_view value;
  std::string_view summary;
  /// Throws a usage error.
  std::vector<Alteration> (*parse)(std::string_view text);
};

const std::vector<AlterationSyntax>& alteration_syntaxes();

}  // namespace icekeel::edit
