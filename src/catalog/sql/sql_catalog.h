#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "catalog/pointer/pointers.h"
#include "catalog/sql/sql_database.h"

namespace icekeel::catalog {

/// The database connections of a SQL catalog.
struct SqlConnections {
  std::shared_ptr<const SqlDatabase> reader;
  /// A new connection, for one change.
  std::function<std::unique_ptr<SqlDatabase>()> connect_to_change;
};

/// A database in the layout of PyIceberg's SQL catalog and Java's JDBC catalog, with or without the column
/// for views. The layout is never changed.
///
/// One database may hold several catalogs. Without a `name`, the only one is taken, or else "default"; that
/// replaces `settings.name`.
std::shared_ptr<Catalog> open_sql_catalog(SqlConnections connections, std::optional<std::string> name,
                                          PointerSettings settings);

}  // namespace icekeel::catalog
