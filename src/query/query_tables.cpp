#include "query/query_tables.h"

#include <algorithm>

#include "base/text.h"
#include "query/metadata_views.h"
#include "table/select.h"

namespace icekeel::query {
namespace {

/// SQL ignores case, and may leave out the namespace or put the catalog first.
std::vector<catalog::TableId> tables_meant(const catalog::Catalog& catalog,
                                           const std::vector<std::string>& path) {
  const catalog::TableId exact{{path.begin(), path.end() - 1}, path.back()};
  if (path.size() > 1 && catalog.has_table(exact)) return {exact};
  const std::string typed = lowercase(join(path, "."));
  std::vector<catalog::TableId> tables = catalog.list_tables();
  std::erase_if(tables, [&](const catalog::TableId& id) {
    const std::string name = lowercase(to_string(id));
    return typed != name && typed != lowercase(catalog.name()) + "." + name &&
           (path.size() > 1 || typed != lowercase(id.name));
  });
  return tables;
}

bool is_view_name(std::string_view name) {
  return std::ranges::contains(metadata_view_names(), lowercase(name));
}

}  // namespace

QueryTables::Found QueryTables::find(const TableReference& reference) {
  std::vector<std::string> path = reference.path;
  const std::string last = path.back();
  const auto dollar = last.rfind('$');
  const std::string suffix = dollar == std::string::npos ? "" : last.substr(dollar + 1);
  if (reference.is_location) {
    const bool has_view = is_view_name(suffix);
    const std::string location = has_view ? last.substr(0, dollar) : last;
    return {&load(table::select_table(access_, location), location), has_view ? suffix : "", has_view};
  }
  if (const table::Table* table = find_in_catalog(path)) return {table};

  const bool is_athena = !suffix.empty();
  is_athena ? path.back().resize(dollar) : path.pop_back();
  if (const table::Table* table = path.empty() ? nullptr : find_in_catalog(path))
    return {table, is_athena ? suffix : last, is_athena};
  const bool names_view = is_athena || (!path.empty() && is_view_name(last));
  catalog::throw_no_such_table(*catalog_, join(names_view ? path : reference.path, "."));
}

const table::Table* QueryTables::find_in_catalog(const std::vector<std::string>& path) {
  if (!catalog_) catalog_ = catalog::open_catalog(access_);
  const std::vector<catalog::TableId> tables = tables_meant(*catalog_, path);
  if (tables.empty()) return nullptr;
  if (tables.size() > 1) {
    throw Error(
        ErrorKind::usage,
        fmt::format("'{}' could be {} or {}", join(path, "."), to_string(tables[0]), to_string(tables[1])),
        "Name it with its namespace, in the case that the catalog has.");
  }
  const catalog::TableId& id = tables.front();
  // No name holds a NUL, so this separator keeps a dot inside a name distinct from a dot between names.
  const std::string key = join(id.ns, ".") + '\0' + id.name;
  return &load({.name = {.catalog = catalog_->name(), .id = id, .text = to_string(id)}, .catalog = catalog_},
               key);
}

const table::Table& QueryTables::load(const table::TableSource& source, const std::string& key) {
  if (const auto found = loaded_.find(key); found != loaded_.end()) return found->second;
  const auto read = [&] { return table::load_table(source, access_); };
  table::Table table = source.catalog ? with_context(source.name.text, read) : read();
  return loaded_.emplace(key, std::move(table)).first->second;
}

}  // namespace icekeel::query
