#pragma once

// Private to this layer: the table function through which DuckDB reads our rows.

#include <exception>
#include <map>
#include <memory>

#include "base/mutex.h"
#include "query/duckdb/duckdb.h"
#include "query/duckdb/row_source.h"

namespace icekeel::query {

/// The function's one argument is the number of a source.
constexpr const char* source_function_name = "icekeel_rows";

/// The row sources that one database can read, by number.
struct SourceRegistry {
  /// A second connection, because the one that runs queries is busy while its sources are read.
  duckdb::Connection* converter = nullptr;
  Mutex mutex;
  std::map<std::int64_t, std::shared_ptr<const RowSource>> sources GUARDED_BY(mutex);
  /// The first exception of a source, of which DuckDB would keep only the message.
  std::exception_ptr failure GUARDED_BY(mutex);
};

/// `registry` must outlive the database.
void register_source_function(duckdb::Connection* connection, SourceRegistry& registry);

}  // namespace icekeel::query
