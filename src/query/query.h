#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "query/duckdb/database.h"
#include "query/query_tables.h"
#include "rows/scan.h"

namespace icekeel::query {

/// One SQL query over a catalog's tables and their metadata views.
class Query {
 public:
  /// Loads the tables and starts the query. A mistake in it is a usage error. `access` must outlive this.
  Query(std::string_view text, const catalog::Access& access, Resources resources,
        const DatabaseSettings& settings);

  /// The column names are distinct.
  const std::vector<Field>& columns() const { return result_.columns; }
  std::optional<rows::Batch> next() { return result_.next(); }

 private:
  RowSource source_for(const TableReference& reference);
  /// Returns the ref in the form that `--at` takes.
  std::string ref_of(const std::optional<TimeTravel>& travel);

  Resources resources_;
  // The engine's threads read the tables until it is gone, and the result needs the engine.
  QueryTables tables_;
  Database engine_;
  QueryResult result_;
};

}  // namespace icekeel::query
