#pragma once

#include <memory>
#include <string>

#include "catalog/open.h"

namespace icekeel::catalog {

/// Opens the AWS Glue Data Catalog through Glue's own API. No request is sent until the catalog is first
/// used.
std::shared_ptr<Catalog> open_glue_catalog(std::string name, Properties properties, const Access& access);

}  // namespace icekeel::catalog
