#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"

namespace icekeel::table {

/// The tables of one namespace.
struct ListedNamespace {
  std::vector<catalog::TableId> tables;
  /// Non-Iceberg tables, each with its kind.
  std::vector<std::pair<catalog::TableId, std::string>> foreign_tables;
  /// Why the namespace could not be listed.
  std::optional<Error> refusal;
};

/// By namespace, with dots between its levels.
using Listing = std::map<std::string, ListedNamespace>;

/// `pattern` is a namespace or a glob; empty for all. Throws for a plain name that matches nothing.
Listing list_matching(const catalog::Catalog& catalog, const std::string& pattern);

}  // namespace icekeel::table
