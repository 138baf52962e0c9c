#pragma once

// Changes to which tables a catalog has, and to who owns their files.

#include "edit/create.h"
#include "engine/changes/change.h"

namespace icekeel::engine {

ChangeResult create_empty_table(const Engine& engine, const std::string& name,
                                const edit::TableDefinition& definition, const Approver& approve);

/// `new_database` is the SQLite catalog that would be made first, if any.
ChangeSummary describe_creation(table::TableName name, const NewTable& table,
                                const std::optional<std::string>& new_database);

/// A name for a table that already has its files.
struct RegisterRequest {
  std::string table;
  std::string metadata_location;
  /// A name that is taken is pointed at this file instead.
  bool replaces = false;
};

ChangeResult register_table(const Engine& engine, const RegisterRequest& request, const Approver& approve);
/// A `new_name` with no namespace stays in the table's own.
ChangeResult rename_table(const Engine& engine, const std::string& table, const std::string& new_name,
                          const Approver& approve);
/// Keeps every file.
ChangeResult drop_table(const Engine& engine, const std::string& table, const Approver& approve);
/// Records that the other formats and catalogs which seem to own the table have let it go.
ChangeResult claim_ownership(const Engine& engine, const std::string& argument, const Approver& approve);

}  // namespace icekeel::engine
