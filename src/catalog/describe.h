#pragma once

#include <string>

#include "catalog/open.h"

namespace icekeel::catalog {

/// The kind and properties of a configured catalog.
struct CatalogDescription {
  /// Such as "rest" or "glue".
  std::string kind;
  /// The catalog's configuration, with the overrides from `Access` applied.
  Properties properties;
};

/// Describes the catalog that `open_catalog` would open, without sending a request.
CatalogDescription describe_catalog(const Access& access);

/// Returns the catalog's kind and address, without secrets. A path, a URI and an environment variable that
/// lead to the same catalog give the same text.
std::string catalog_address(const Access& access);

}  // namespace icekeel::catalog
