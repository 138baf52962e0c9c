#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "query/duckdb/row_source.h"

namespace icekeel::query {

/// The resource limits of an embedded DuckDB.
struct DatabaseSettings {
  int threads = 1;
  std::optional<std::int64_t> memory_bytes;
  /// Whether a query that outgrows its memory may use the temporary folder, rather than fail.
  bool may_spill = false;
  /// Makes the query that is running fail.
  std::stop_token stop;
};

/// The streamed result of a query. The `Database` must outlive it.
struct QueryResult {
  std::vector<Field> columns;
  BatchCursor next;
};

/// An embedded DuckDB that sees no file, network or extension: only the sources that it is given. Its time
/// zone is UTC, and `now()` is the same for all its queries. One query at a time.
class Database {
 public:
  explicit Database(const DatabaseSettings& settings);
  ~Database();

  /// Registers a source, and returns the SQL to write after FROM. Reusing a number replaces the earlier
  /// source.
  std::string set_source(std::int64_t number, RowSource source);

  /// Runs one SELECT or EXPLAIN. `types`, if given, are the types to which the query casts its columns with
  /// `duckdb_type_name`. A mistake in the SQL is a usage error, and a source's own error is rethrown
  /// unchanged.
  QueryResult query(const std::string& sql, const std::vector<Type>& types = {}) {
    return prepare(sql, types)();
  }
  /// The same, parsed and planned once for any number of runs. Each run starts its sources anew.
  std::function<QueryResult()> prepare(const std::string& sql, const std::vector<Type>& types);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Returns `name` as a double-quoted SQL identifier.
std::string quote_name(std::string_view name);

}  // namespace icekeel::query
