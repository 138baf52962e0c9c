#pragma once

#include <memory>
#include <string>

#include "catalog/open.h"

namespace icekeel::catalog {

/// The AWS Glue Data Catalog, through Glue's own API. It sends no request until it is asked something.
std::shared_ptr<Catalog> open_glue_catalog(std::string name, Properties properties, const Access& access);

}  // namespace icekeel::catalog
