#include <algorithm>
#include <map>

#include "base/json/json.h"
#include "base/text.h"
#include "cli/command.h"
#include "table/listing.h"
#include "table/select.h"

namespace icekeel::cli {
namespace {

void print_listing_json(Session& session, const catalog::Catalog& catalog, const table::Listing& listing) {
  Json namespaces = Json::array();
  Json tables = Json::array();
  Json foreign_tables = Json::array();
  for (const auto& [ns, listed] : listing) {
    if (!ns.empty()) namespaces.push_back(ns);
    for (const catalog::TableId& id : listed.tables)
      tables.push_back({{"table", to_string(id)}, {"namespace", ns}, {"name", id.name}});
    for (const auto& [id, kind] : listed.foreign_tables)
      foreign_tables.push_back(
          {{"table", to_string(id)}, {"namespace", ns}, {"name", id.name}, {"kind", kind}});
  }
  session.finish_json({{"catalog", catalog.name()},
                       {"namespaces", std::move(namespaces)},
                       {"tables", std::move(tables)},
                       {"foreign_tables", std::move(foreign_tables)}});
}

void print_listing(Session& session, const table::Listing& listing) {
  terminal::Page page(session.streams().screen());
  for (const auto& [ns, listed] : listing) {
    const char* remark = listed.refusal                                           ? "  (cannot be listed)"
                         : listed.tables.empty() && listed.foreign_tables.empty() ? "  (no tables)"
                                                                                  : "";
    if (!ns.empty()) page.line({{ns, terminal::Tone::strong}, {remark, terminal::Tone::faint}});
    for (const catalog::TableId& id : listed.tables) page.line({to_string(id)}, 2);
    for (const auto& [id, kind] : listed.foreign_tables)
      page.line({{fmt::format("{}  ({}; skipped)", to_string(id), kind), terminal::Tone::faint}}, 2);
  }
  if (listing.empty()) page.line({{"No tables.", terminal::Tone::faint}});
  session.streams().print(page.take());
}

void run_ls(std::string pattern, Session& session) {
  catalog::Access access = session.access();
  if (!pattern.empty() && table::names_catalog_folder(access, pattern))
    access.catalog = std::filesystem::absolute(std::exchange(pattern, {}));
  const auto catalog = catalog::open_catalog(access);
  const table::Listing listing = table::list_matching(*catalog, pattern);
  for (const auto& [ns, listed] : listing) {
    if (listed.refusal)
      session.report({table::TableName{.catalog = catalog->name(), .text = ns + ".*"}, *listed.refusal});
  }
  session.wants_json() ? print_listing_json(session, *catalog, listing) : print_listing(session, listing);
}

Runner declare_ls(Flags& flags) {
  auto pattern = std::make_shared<std::string>();
  flags.argument("PATTERN", *pattern, /*required=*/false,
                 "A namespace, a glob such as 'db.*', or a warehouse's folder");
  return [pattern](Session& session) { run_ls(*pattern, session); };
}

}  // namespace

Command ls_command() {
  return {"ls", "List namespaces and tables",
          "  icekeel ls -c prod\n"
          "  icekeel ls 'sales.*' -c sqlite:////data/catalog.db\n"
          "  icekeel ls ./warehouse --json",
          declare_ls};
}

}  // namespace icekeel::cli
