#pragma once

#include <memory>
#include <string>

#include "catalog/open.h"

namespace icekeel::catalog {

/// An Iceberg REST catalog, from PyIceberg's properties. It asks the server for its configuration at once.
std::shared_ptr<Catalog> open_rest_catalog(std::string name, Properties properties, const Access& access);

}  // namespace icekeel::catalog
