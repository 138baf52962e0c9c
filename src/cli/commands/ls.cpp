#include <algorithm>
#include <map>

#include "base/json.h"
#include "base/text.h"
#include "cli/command.h"
#include "table/patterns.h"
#include "table/select.h"

namespace icekeel {
namespace {

struct ListedNamespace {
  std::vector<TableId> tables;
  /// Each with what it is.
  std::vector<std::pair<TableId, std::string>> foreign_tables;
  /// Why it could not be listed.
  std::optional<Error> refusal;
};

using Listing = std::map<std::string, ListedNamespace>;

Listing list_matching(const Catalog& catalog, const std::string& pattern) {
  const auto matches = [&](const std::string& name) {
    return pattern.empty() || glob_matches(pattern, name) || name.starts_with(pattern + ".");
  };
  Listing listing;
  for (const std::string& space : catalog.list_namespaces()) {
    if (matches(space)) listing.try_emplace(space);
  }
  for (const TableId& id : catalog.list_tables()) {
    const std::string space = join(id.space, ".");
    if (matches(to_string(id)) || matches(space)) listing[space].tables.push_back(id);
  }
  const Unlisted unlisted = catalog.unlisted();
  for (const auto& [id, kind] : unlisted.foreign_tables) {
    const std::string space = join(id.space, ".");
    if (matches(to_string(id)) || matches(space)) listing[space].foreign_tables.emplace_back(id, kind);
  }
  for (const auto& [space, error] : unlisted.closed_namespaces) {
    if (matches(space) || may_match_in(pattern, space) || pattern.starts_with(space + "."))
      listing[space].refusal = error;
  }
  if (listing.empty() && !pattern.empty() && !is_glob(pattern)) throw_no_such_table(catalog, pattern);
  return listing;
}

void print_listing_json(Session& session, const Catalog& catalog, const Listing& listing) {
  Json namespaces = Json::array();
  Json tables = Json::array();
  Json foreign_tables = Json::array();
  for (const auto& [space, listed] : listing) {
    if (!space.empty()) namespaces.push_back(space);
    for (const TableId& id : listed.tables)
      tables.push_back({{"table", to_string(id)}, {"namespace", space}, {"name", id.name}});
    for (const auto& [id, kind] : listed.foreign_tables)
      foreign_tables.push_back(
          {{"table", to_string(id)}, {"namespace", space}, {"name", id.name}, {"kind", kind}});
  }
  session.finish_json({{"catalog", catalog.name()},
                       {"namespaces", std::move(namespaces)},
                       {"tables", std::move(tables)},
                       {"foreign_tables", std::move(foreign_tables)}});
}

void print_listing(Session& session, const Listing& listing) {
  Page page(session.streams().screen());
  for (const auto& [space, listed] : listing) {
    const char* remark = listed.refusal                                           ? "  (cannot be listed)"
                         : listed.tables.empty() && listed.foreign_tables.empty() ? "  (no tables)"
                                                                                  : "";
    if (!space.empty()) page.line({{space, Tone::strong}, {remark, Tone::faint}});
    for (const TableId& id : listed.tables) page.line({to_string(id)}, 2);
    for (const auto& [id, kind] : listed.foreign_tables)
      page.line({{fmt::format("{}  ({}; skipped)", to_string(id), kind), Tone::faint}}, 2);
  }
  if (listing.empty()) page.line({{"No tables.", Tone::faint}});
  session.streams().print(page.take());
}

ExitStatus run_ls(std::string pattern, Session& session) {
  Access access = session.access();
  if (!pattern.empty() && names_catalog_folder(access, pattern))
    access.catalog = std::filesystem::absolute(std::exchange(pattern, {}));
  const auto catalog = open_catalog(access);
  const Listing listing = list_matching(*catalog, pattern);
  for (const auto& [space, listed] : listing) {
    if (listed.refusal)
      session.report({TableName{.catalog = catalog->name(), .text = space + ".*"}, *listed.refusal});
  }
  session.wants_json() ? print_listing_json(session, *catalog, listing) : print_listing(session, listing);
  return session.has_failures() ? ExitStatus::failed : ExitStatus::done;
}

Runner declare_ls(Flags& flags) {
  auto pattern = std::make_shared<std::string>();
  flags.argument("PATTERN", *pattern, /*required=*/false,
                 "A namespace, a glob such as 'db.*', or a warehouse's folder");
  return [pattern](Session& session) { return run_ls(*pattern, session); };
}

}  // namespace

Command ls_command() {
  return {"ls", "List namespaces and tables",
          "  icekeel ls -c prod\n"
          "  icekeel ls 'sales.*' -c sqlite:////data/catalog.db\n"
          "  icekeel ls ./warehouse --json",
          declare_ls};
}

}  // namespace icekeel
