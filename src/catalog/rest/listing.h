#pragma once

// Private to this folder: the walk through a catalog's namespaces.

#include <vector>

#include "catalog/rest/client.h"

namespace icekeel::catalog {

/// The namespaces and tables of a REST catalog.
struct RestListing {
  /// At every level, sorted.
  std::vector<NamespaceLevels> namespaces;
  /// Sorted.
  std::vector<TableId> tables;
  /// As in `Unlisted`. The top level is named "*".
  std::vector<std::pair<std::string, Error>> denied_namespaces;
};

RestListing list_rest_catalog(const RestClient& client);

/// Lists the views, skipping any namespace that denies access.
std::vector<TableId> list_rest_views(const RestClient& client,
                                     const std::vector<NamespaceLevels>& namespaces);

}  // namespace icekeel::catalog
