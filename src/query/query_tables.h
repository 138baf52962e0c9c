#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "query/sql/references.h"
#include "table/table.h"

namespace icekeel::query {

/// Loads the tables that one query names, each once, so that all of the query sees one version of it.
class QueryTables {
 public:
  explicit QueryTables(const catalog::Access& access) : access_(access) {}

  struct Found {
    /// It lasts as long as this object.
    const table::Table* table = nullptr;
    /// Of metadata, and not yet checked to be one; empty for the table's rows.
    std::string view;
    /// The view was named with a `$`.
    bool is_athena = false;
  };
  /// A table beats a view of the same spelling. Throws, with a suggestion, if there is neither.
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
