#pragma once

#include <memory>
#include <string>

#include "catalog/open.h"

namespace icekeel::catalog {

/// Opens the Hive Metastore at the `uri` in `properties`. No connection is made until the catalog is first
/// used.
std::shared_ptr<Catalog> open_hive_catalog(std::string name, Properties properties, const Access& access);

}  // namespace icekeel::catalog
