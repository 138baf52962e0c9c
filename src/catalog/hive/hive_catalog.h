#pragma once

#include <memory>
#include <string>

#include "catalog/open.h"

namespace icekeel::catalog {

/// A Hive Metastore, at the `uri` of `properties`. It connects only when it is asked something.
std::shared_ptr<Catalog> open_hive_catalog(std::string name, Properties properties, const Access& access);

}  // namespace icekeel::catalog
