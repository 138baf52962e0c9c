#pragma once

#include "cli/flags/flags.h"
#include "edit/create.h"

namespace icekeel::cli {

/// The flags that define a new table, for `create` and `load --create`.
struct DefinitionFlags {
  std::string schema;
  std::string partition_by;
  std::string sort_by;
  std::string identifier;
  std::optional<std::int64_t> format_version;
  std::vector<std::string> properties;
  std::string location;

  void declare(Flags& flags, const std::string& schema_help);
  /// Declares only the flags that are not about columns.
  void declare_settings(Flags& flags);
  bool is_given() const;
  edit::TableDefinition definition() const;
};

}  // namespace icekeel::cli
