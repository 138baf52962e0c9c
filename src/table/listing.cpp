#include "table/listing.h"

#include "base/text.h"
#include "table/patterns.h"

namespace icekeel::table {

Listing list_matching(const catalog::Catalog& catalog, const std::string& pattern) {
  const auto matches = [&](const std::string& name) {
    return pattern.empty() || glob_matches(pattern, name) || name.starts_with(pattern + ".");
  };
  Listing listing;
  for (const std::string& ns : catalog.list_namespaces()) {
    if (matches(ns)) listing.try_emplace(ns);
  }
  for (const catalog::TableId& id : catalog.list_tables()) {
    const std::string ns = join(id.ns, ".");
    if (matches(to_string(id)) || matches(ns)) listing[ns].tables.push_back(id);
  }
  const catalog::Unlisted unlisted = catalog.unlisted();
  for (const auto& [id, kind] : unlisted.foreign_tables) {
    const std::string ns = join(id.ns, ".");
    if (matches(to_string(id)) || matches(ns)) listing[ns].foreign_tables.emplace_back(id, kind);
  }
  for (const auto& [ns, error] : unlisted.denied_namespaces) {
    if (matches(ns) || may_match_in(pattern, ns) || pattern.starts_with(ns + "."))
      listing[ns].refusal = error;
  }
  if (listing.empty() && !pattern.empty() && !is_glob(pattern))
    catalog::throw_no_such_table(catalog, pattern);
  return listing;
}

}  // namespace icekeel::table
