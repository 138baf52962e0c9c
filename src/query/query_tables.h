#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "query/sql/references.h"
#include "table/table.h"

namespace icekeel {

/// Loads the tables that one query names, each once, so that all of the query sees one version of it.
class QueryTables {
 public:
  explicit QueryTables(const Access& access) : access_(access) {}

  struct Found {
    /// It lasts as long as this object.
    const Table* table = nullptr;
    /// Of metadata, and not yet checked to be one; empty for the table's rows.
    std::string view;
    /// The view was named with a `$`.
    bool is_athena = false;
  };
  /// A table beats a view of the same spelling. Throws, with a suggestion, if there is neither.
  Found find(const TableReference& reference);

 private:
  const Table* find_in_catalog(const std::vector<std::string>& path);
  const Table& load(const TableSource& source, const std::string& key);

  const Access& access_;
  /// Opened on first need.
  std::shared_ptr<const Catalog> catalog_;
  std::map<std::string, Table> loaded_;
};

}  // namespace icekeel
