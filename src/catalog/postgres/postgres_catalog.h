#pragma once

#include <memory>
#include <optional>
#include <string>

#include "catalog/open.h"

namespace icekeel::catalog {

/// Connects to the `uri` of `properties`. Without a `name`, the database's only catalog is taken, or else
/// "default".
std::shared_ptr<Catalog> open_postgres_catalog(std::optional<std::string> name, Properties properties,
                                               const Access& access);

}  // namespace icekeel::catalog
