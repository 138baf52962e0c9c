#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/events.h"
#include "catalog/catalog.h"
#include "io/remap.h"

namespace icekeel::catalog {

/// The user's settings for reaching catalogs and storage.
struct Access {
  /// A configured name, a URI or a folder. Empty for the default catalog.
  std::string catalog;
  /// These override the configuration.
  Properties properties;
  std::vector<io::RemapRule> remaps;
  /// The process's environment variables.
  Properties environment;
  Events events;
  /// Stores and catalogs then refuse every change, whatever a command tries.
  bool is_dry_run = false;
};

/// Returns the store for locations recorded in a catalog or a table, to which `--remap` applies. The store
/// takes its settings from the catalog's configuration, if there is one.
std::shared_ptr<const io::Store> recorded_files_store(const Access& access);
/// Returns the store for a location that the user typed. A local location is not remapped.
std::shared_ptr<const io::Store> typed_location_store(const Access& access, std::string_view location);

/// Opens an existing catalog. Never creates one.
std::shared_ptr<Catalog> open_catalog(const Access& access);

/// For commands that create a table. A missing `sqlite:///` file is created. So is a `catalog.db` in a
/// missing or empty folder, which then becomes the warehouse.
std::shared_ptr<Catalog> open_or_create_catalog(const Access& access);
/// The database that `open_or_create_catalog` would make, if any.
std::optional<std::string> missing_catalog_database(const Access& access);

/// Returns the `TableOperations` of the path-based table in a folder that the user typed.
std::shared_ptr<const TableOperations> open_table_folder(const Access& access, std::string folder);

}  // namespace icekeel::catalog
