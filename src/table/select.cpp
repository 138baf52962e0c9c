#include "table/select.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/text.h"
#include "catalog/table_folder.h"
#include "io/location.h"
#include "table/patterns.h"

namespace icekeel::table {
namespace fs = std::filesystem;
namespace {

bool is_path(const catalog::Access& access, const std::string& argument) {
  if (argument.contains('/') || argument == "." || argument == ".." || catalog::is_metadata_name(argument))
    return true;
  // A bare word is a folder only if no catalog was named, so that "-c prod sales" never means ./sales.
  std::error_code unreachable;
  return access.catalog.empty() && fs::exists(argument, unreachable) &&
         (find_property(access.environment, "ICEKEEL_CATALOG").value_or("").empty() ||
          catalog::is_table_folder(*catalog::typed_location_store(access, argument), argument));
}

TableSource path_source(const std::string& argument) {
  std::error_code unreachable;
  const auto path = io::local_path(argument);
  std::string folder = path ? fs::absolute(*path, unreachable).lexically_normal().string() : argument;
  if (catalog::is_metadata_name(io::base_name(folder))) folder = std::string(io::parent_of(folder));
  if (io::base_name(folder) == "metadata") folder = std::string(io::parent_of(folder));
  std::string_view ns = io::base_name(io::parent_of(folder));
  if (ns.ends_with(".db")) ns.remove_suffix(3);
  return {.name = {.id = {{std::string(ns)}, std::string(io::base_name(folder))}, .text = argument}};
}

TableSource catalog_source(const std::shared_ptr<const catalog::Catalog>& catalog,
                           const catalog::TableId& id) {
  return {.name = {.catalog = catalog->name(), .id = id, .text = to_string(id)}, .catalog = catalog};
}

/// Returns a failing source for each namespace that could not be listed and may hold a match.
std::vector<TableSource> denied_sources(const catalog::Catalog& catalog, const std::string& pattern) {
  std::vector<TableSource> sources;
  for (const auto& [ns, error] : catalog.unlisted().denied_namespaces) {
    if (may_match_in(pattern, ns))
      sources.push_back({.name = {.catalog = catalog.name(), .text = ns + ".*"}, .failure = error});
  }
  return sources;
}

Error missing_table_error(const catalog::Catalog& catalog, const std::string& pattern) {
  for (const auto& [id, kind] : catalog.unlisted().foreign_tables) {
    if (to_string(id) != pattern) continue;
    return {ErrorKind::unsupported, fmt::format("'{}' is a {}, not an Iceberg table", pattern, kind),
            "`icekeel ls` tells them apart."};
  }
  try {
    catalog::throw_no_such_table(catalog, pattern);
  } catch (const Error& error) {
    return error;
  }
}

std::vector<TableSource> matching(const std::shared_ptr<const catalog::Catalog>& catalog,
                                  const std::string& pattern) {
  if (const catalog::TableId id = catalog::parse_table_id(pattern); catalog->has_table(id))
    return {catalog_source(catalog, id)};
  std::vector<TableSource> sources;
  for (const catalog::TableId& id : catalog->list_tables()) {
    const std::string name = to_string(id);
    if (glob_matches(pattern, name) || name.starts_with(pattern + "."))
      sources.push_back(catalog_source(catalog, id));
  }
  sources.append_range(denied_sources(*catalog, pattern));
  if (!sources.empty() || std::ranges::contains(catalog->list_namespaces(), pattern)) return sources;
  return {{.name = {.catalog = catalog->name(), .text = pattern},
           .failure = missing_table_error(*catalog, pattern)}};
}

std::vector<TableSource> whole_catalog(const std::shared_ptr<const catalog::Catalog>& catalog) {
  std::vector<TableSource> sources;
  for (const catalog::TableId& id : catalog->list_tables()) sources.push_back(catalog_source(catalog, id));
  sources.append_range(denied_sources(*catalog, "*"));
  return sources;
}

std::vector<TableSource> at_path(const catalog::Access& access, const std::string& argument) {
  if (!names_catalog_folder(access, argument)) return {path_source(argument)};
  catalog::Access inside = access;
  inside.catalog = argument.contains('/') ? argument : "./" + argument;
  std::vector<TableSource> sources = whole_catalog(catalog::open_catalog(inside));
  for (TableSource& source : sources) source.name.catalog_argument = inside.catalog;
  // With no table in it, the folder gets the error of a table without metadata.
  return sources.empty() ? std::vector{path_source(argument)} : sources;
}

}  // namespace

bool names_catalog_folder(const catalog::Access& access, const std::string& argument) {
  const auto path = io::local_path(argument);
  if (!path || !is_path(access, argument)) return false;
  std::error_code unreachable;
  if (!fs::is_directory(*path, unreachable)) return path->ends_with(".db") && fs::exists(*path, unreachable);
  try {
    return !catalog::is_table_folder(*catalog::typed_location_store(access, argument),
                                     fs::absolute(*path).lexically_normal().string());
  } catch (const Error&) {
    return false;  // Loading it as a table will say what is wrong.
  }
}

std::vector<TableSource> select_tables(const catalog::Access& access, std::span<const std::string> arguments,
                                       std::span<const std::string> excluded_globs) {
  std::shared_ptr<const catalog::Catalog> catalog;
  const auto opened = [&] { return catalog ? catalog : catalog = catalog::open_catalog(access); };

  std::vector<TableSource> sources = arguments.empty() ? whole_catalog(opened()) : std::vector<TableSource>{};
  for (const std::string& argument : arguments) {
    if (argument.empty())
      throw Error(ErrorKind::usage, "a table's name is empty", "Check the quoting of the command.");
    sources.append_range(is_path(access, argument) ? at_path(access, argument)
                                                   : matching(opened(), argument));
  }
  std::set<std::pair<const catalog::Catalog*, std::string>> seen;
  std::erase_if(sources, [&](const TableSource& source) {
    const auto excludes = [&](const std::string& glob) {
      return glob_matches(glob, source.name.text) || source.name.text.starts_with(glob + ".");
    };
    return std::ranges::any_of(excluded_globs, excludes) ||
           !seen.emplace(source.catalog.get(), source.name.text).second;
  });
  return sources;
}

int tables_at_once(std::span<const TableSource> sources, int threads) {
  constexpr int remote_tables_at_once = 16;
  const auto is_remote = [](const TableSource& source) {
    if (!source.catalog) return !io::local_path(source.name.text);
    try {
      return source.catalog->is_remote() ||
             source.catalog->store()->is_remote(source.catalog->metadata_location(source.name.id));
    } catch (const Error&) {
      return false;  // Loading it will say what is wrong.
    }
  };
  return sources.size() > 1 && is_remote(sources.front()) ? std::max(threads, remote_tables_at_once)
                                                          : threads;
}

TableSource select_table(const catalog::Access& access, const std::string& argument) {
  std::vector<TableSource> sources = select_tables(access, {&argument, 1});
  if (sources.size() == 1) return std::move(sources.front());
  throw Error(ErrorKind::usage,
              fmt::format("'{}' names {} tables, and this command takes one", argument, sources.size()),
              "`icekeel ls` lists their names.");
}

TableSource select_named_table(const catalog::Access& access, const std::string& argument) {
  std::vector<TableSource> sources = select_tables(access, {&argument, 1});
  if (sources.size() == 1 && sources.front().name.text == argument) {
    if (sources.front().failure) throw Error(*sources.front().failure);
    return std::move(sources.front());
  }
  throw Error(
      ErrorKind::usage,
      fmt::format("'{}' is not the name of one table, and this command changes only the table it is given",
                  argument),
      sources.empty() ? "`icekeel ls` lists the tables."
                      : fmt::format("Name one in full, such as {}.", sources.front().name.text));
}

bool is_named_by(const std::string& name, std::span<const std::string> patterns) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return name == pattern || glob_matches(pattern, name) || name.starts_with(pattern + ".");
  });
}

}  // namespace icekeel::table
