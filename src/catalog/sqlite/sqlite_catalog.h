#pragma once

#include <memory>
#include <optional>
#include <string>

#include "catalog/catalog.h"

namespace icekeel::catalog {

/// The settings of a SQLite catalog.
struct SqliteSettings {
  std::string path;
  /// One database may hold several catalogs. Without a name, the only one is taken, or else "default".
  std::optional<std::string> name;
  /// Where new tables go. Empty for the database's own folder.
  std::string warehouse;
  /// Every change is refused.
  bool is_dry_run = false;
};

/// Opens a SQLite database in the layout of PyIceberg's SQL catalog and Java's JDBC catalog.
std::shared_ptr<Catalog> open_sqlite_catalog(SqliteSettings settings, Storage storage);

/// Makes the database and its folder. Harmless if another process makes it at the same time.
void create_sqlite_catalog(const SqliteSettings& settings, const Storage& storage);

}  // namespace icekeel::catalog
