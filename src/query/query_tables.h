#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "query/sql/references.h"
#include "table/table.h"

namespace icekeel::query {

/// The tables that one query names. Each is loaded once, so that the whole query sees the same version.
class QueryTables {
 public:
  explicit QueryTables(const catalog::Access& access) : access_(access) {}

  /// A resolved table reference.
  struct Found {
    /// The table is valid as long as the `QueryTables` is.
    const table::Table* table = nullptr;
    /// The name of a metadata view, not yet validated. Empty for the table's rows.
    std::string view;
    /// The view was named with a `$`.
    bool is_athena = false;
  };
  /// A table takes precedence over a metadata view of the same name. Throws, with a suggestion, if there is
  /// neither.
  Found find(const TableReference& reference);

 private:
  const table::Table* find_in_catalog(const std::vector<std::string>& path);
  const table::Table& load(const table::TableSource& source, const std::string& key);

  const catalog::Access& access_;
  /// Opened on first need.
  std::shared_ptr<const catalog::Catalog> catalog_;
  std::map<std::string, table::Table> loaded_;
};

}  // namespace icekeel::query
