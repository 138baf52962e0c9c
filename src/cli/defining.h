#pragma once

// What `create` and `load --create` share: the flags that define a new table.

#include "cli/changing.h"
#include "edit/create.h"

namespace icekeel {

struct DefinitionFlags {
  std::string schema;
  std::string partition_by;
  std::string sort_by;
  std::string identifier;
  std::optional<std::int64_t> format_version;
  std::vector<std::string> properties;
  std::string location;

  void declare(Flags& flags, const std::string& schema_help);
  bool is_given() const;
  TableDefinition definition() const;
};

Intent describe_creation(TableName name, const NewTable& table,
                         const std::optional<std::string>& new_database);

}  // namespace icekeel
