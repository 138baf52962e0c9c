#include "console/content/catalog_topics.h"

#include <set>

#include "base/text.h"
#include "catalog/glue/glue_client.h"
#include "catalog/glue/glue_definition.h"
#include "console/content/glue_topics.h"
#include "console/content/iceberg_topics.h"
#include "console/content/remembered.h"

namespace icekeel::console {
namespace {

using OpenCatalog = std::shared_ptr<Remembered<std::shared_ptr<const catalog::Catalog>>>;

const Shape database_shape = {{{"database", "/Name"}}, "/Name"};
const Shape table_shape = {{{"table", "/Name"}, {"health", "/none"}}, "/Name"};

/// One listing serves all of a catalog's databases.
struct Contents {
  std::set<std::string> databases;
  std::vector<catalog::TableId> tables;
  catalog::Unlisted unlisted;
};

Contents list_contents(const catalog::Catalog& catalog) {
  Contents contents{{std::from_range, catalog.list_namespaces()}, catalog.list_tables(), catalog.unlisted()};
  for (const catalog::TableId& id : contents.tables) contents.databases.insert(join(id.ns, "."));
  return contents;
}

Chunk tables_in(const Contents& contents, const std::string& database) {
  for (const auto& [closed, error] : contents.unlisted.denied_namespaces) {
    if (closed == database) throw Error(error);
  }
  std::vector<Json> records;
  const auto add_table = [&](const catalog::TableId& id, const std::string& kind) {
    if (join(id.ns, ".") == database)
      records.push_back({{"Name", id.name}, {"space", id.ns}, {"kind", kind}});
  };
  for (const catalog::TableId& id : contents.tables) add_table(id, "");
  for (const auto& [id, kind] : contents.unlisted.foreign_tables) add_table(id, kind);
  return chunk_of(table_shape, std::move(records));
}

TableFinder finder_of(const OpenCatalog& catalog, const catalog::TableId& id) {
  return [=] {
    const std::shared_ptr<const catalog::Catalog> opened = *catalog->get();
    return table::TableSource{{opened->name(), id, to_string(id)}, opened};
  };
}

/// `entry_of` tells from a record of the list which table it is, and what it is if not Iceberg's.
Topic tables_topic(const SourcePtr& source, const OpenCatalog& catalog, Fetch fetch,
                   const std::function<catalog::CatalogEntry(const Json&)>& entry_of) {
  const auto follow = [=](const ListItem& item) {
    const catalog::CatalogEntry entry = entry_of(item.record);
    if (entry.foreign_kind.empty()) return iceberg_tabs(source, entry.id, finder_of(catalog, entry.id));
    if (source->glue_catalog) return glue_table_tabs(source, entry.id, item.record);
    return tab_group_of(notice_topic(to_string(entry.id),
                                     fmt::format("This is a {}, not an Iceberg table.", entry.foreign_kind)));
  };
  const auto badge = [=](const Json& record, const FetchContext& context) {
    const catalog::CatalogEntry entry = entry_of(record);
    if (!entry.foreign_kind.empty()) return terminal::Span(entry.foreign_kind, terminal::Tone::faint);
    return health_badge(*source, table::load_table(finder_of(catalog, entry.id)(), source->engine.access()),
                        context);
  };
  return {.title = "Tables", .fetch = std::move(fetch), .follow = follow, .badge = badge};
}

/// Glue pages its lists, and knows more of its tables than their names.
TabGroup glue_databases(const SourcePtr& source, const OpenCatalog& catalog) {
  const auto follow = [=](const ListItem& database) {
    const GlueList list{
        source->glue_catalog, "GetTables", {{"DatabaseName", database.key}}, "TableList", table_shape};
    return tab_group_of(
        tables_topic(source, catalog, glue_pages(list),
                     [name = database.key](const Json& table) { return catalog::glue_entry(name, table); }));
  };
  const GlueList list{source->glue_catalog, "GetDatabases", Json::object(), "DatabaseList", database_shape};
  return tab_group_of({.title = "Databases", .fetch = glue_pages(list), .follow = follow});
}

TabGroup listed_databases(const SourcePtr& source, const OpenCatalog& catalog) {
  const auto contents =
      std::make_shared<Remembered<Contents>>([=] { return list_contents(**catalog->get()); });
  // A catalog may cache its listing.
  const auto forget = [=] {
    catalog->forget();
    contents->forget();
  };
  const auto entry_of = [](const Json& record) {
    return catalog::CatalogEntry{.id = {record.at("space"), record.at("Name")},
                                 .foreign_kind = record.at("kind")};
  };
  const auto follow = [=](const ListItem& database) {
    const auto fetch = [contents, name = database.key](const FetchContext&) {
      return tables_in(*contents->get(), name);
    };
    TabGroup tables = tab_group_of(tables_topic(source, catalog, fetch, entry_of));
    tables.forget = forget;
    return tables;
  };
  const auto fetch = [contents](const FetchContext&) {
    std::vector<Json> records;
    for (const std::string& name : contents->get()->databases) records.push_back({{"Name", name}});
    return chunk_of(database_shape, std::move(records));
  };
  TabGroup databases = tab_group_of({.title = "Databases", .fetch = fetch, .follow = follow});
  databases.forget = forget;
  return databases;
}

}  // namespace

TabGroup catalog_tabs(const SourcePtr& source) {
  const auto catalog = std::make_shared<Remembered<std::shared_ptr<const catalog::Catalog>>>(
      [source] { return catalog::open_catalog(source->engine.access()); });
  return source->glue_catalog ? glue_databases(source, catalog) : listed_databases(source, catalog);
}

}  // namespace icekeel::console
