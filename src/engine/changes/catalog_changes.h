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

/// A request to register an existing metadata file under a name in a catalog.
struct RegisterRequest {
  std::string table;
  std::string metadata_location;
  /// If the name exists, point it at this file instead of failing.
  bool replaces = false;
};

ChangeResult register_table(const Engine& engine, const RegisterRequest& request, const Approver& approve);
/// If `new_name` has no namespace, the table stays in its current one.
ChangeResult rename_table(const Engine& engine, const std::string& table, const std::string& new_name,
                          const Approver& approve);
/// Removes the table from its catalog, and keeps every file.
ChangeResult drop_table(const Engine& engine, const std::string& table, const Approver& approve);
/// Records that the other formats and catalogs which seem to own the table no longer use it.
ChangeResult claim_ownership(const Engine& engine, const std::string& argument, const Approver& approve);

}  // namespace icekeel::engine
