#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/events.h"
#include "catalog/catalog.h"

namespace icekeel {

/// Opens, to read, a SQLite database in the layout of PyIceberg's SQL catalog and Java's JDBC catalog.
///
/// One database may hold several catalogs. Without `name`, the only one is taken, or else "default".
std::shared_ptr<Catalog> open_sqlite_catalog(const std::string& path, std::optional<std::string> name,
                                             std::shared_ptr<const Store> store, const Events& events);

}  // namespace icekeel
