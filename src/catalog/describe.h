#pragma once

#include <string>

#include "catalog/open.h"

namespace icekeel::catalog {

struct CatalogDescription {
  /// Such as "rest" or "glue".
  std::string kind;
  /// Its configuration, with the overrides of the access.
  Properties properties;
};

/// What `open_catalog` would open. It sends no request.
CatalogDescription describe_catalog(const Access& access);

/// Its kind and address, with no secret: the same text for a path, a URI or a variable that lead to one
/// catalog.
std::string catalog_place(const Access& access);

}  // namespace icekeel::catalog
