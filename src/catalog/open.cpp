#include "catalog/open.h"

#include <filesystem>
#include <ranges>

#include "base/error.h"
#include "base/mutex.h"
#include "base/secrets.h"
#include "base/text.h"
#include "catalog/config.h"
#include "catalog/describe.h"
#include "catalog/glue/glue_catalog.h"
#include "catalog/hive/hive_catalog.h"
#include "catalog/path_commits.h"
#include "catalog/postgres/postgres_catalog.h"
#include "catalog/rest/rest_catalog.h"
#include "catalog/sqlite/sqlite_catalog.h"
#include "catalog/storage.h"
#include "catalog/table_folder.h"
#include "catalog/warehouse_catalog.h"
#include "io/local_store.h"
#include "io/location.h"
#include "io/routed_store.h"

namespace icekeel::catalog {
namespace fs = std::filesystem;
namespace {

/// A catalog in PyIceberg's terms, however the user named it.
struct CatalogSettings {
  std::optional<std::string> name;
  Properties properties;
};

/// SQLAlchemy's "sqlite:///relative" and "sqlite:////absolute", and Java's "jdbc:sqlite:path".
std::optional<std::string> sqlite_path(std::string_view uri) {
  constexpr std::string_view jdbc = "jdbc:sqlite:";
  uri = uri.substr(0, uri.find('?'));
  if (uri.starts_with(jdbc)) return io::local_path(uri.substr(jdbc.size()));
  const auto slashes = uri.find(":///");
  if (!uri.starts_with("sqlite") || slashes == std::string_view::npos) return std::nullopt;
  return io::local_path(uri.substr(slashes + 4));
}

bool is_catalog_uri(std::string_view text) {
  const std::string scheme = io::scheme_of(text);
  return text.starts_with("jdbc:") || text.starts_with("sqlite:") || scheme.starts_with("sqlite") ||
         scheme.starts_with("postgres") || scheme.starts_with("mysql") || scheme.starts_with("http") ||
         scheme == "thrift";
}

std::optional<Properties> settings_of_path(const std::string& path) {
  std::error_code unreachable;
  const fs::path database =
      fs::is_directory(path, unreachable) ? fs::path(path) / "catalog.db" : fs::path(path);
  if (fs::is_regular_file(database, unreachable))
    return Properties{{"uri", "sqlite:///" + database.string()}};
  if (!fs::is_directory(path, unreachable)) return std::nullopt;
  if (is_table_folder(*io::make_local_store(), path)) {
    throw Error(ErrorKind::usage, fmt::format("--catalog: {} is one table's folder, not a catalog", path),
                "Leave out --catalog, and name the folder as the table.");
  }
  return Properties{{"type", "hadoop"}, {"warehouse", path}};
}

/// A word that is close to the name of a configured catalog is a typo, not a new folder.
std::optional<Properties> settings_of_new_path(const std::string& path, const Config& config) {
  std::error_code unreachable;
  const std::vector<std::string> names(std::from_range, std::views::keys(config.catalogs));
  const bool is_new = !path.empty() && fs::status(path, unreachable).type() == fs::file_type::not_found &&
                      did_you_mean(path, names).empty();
  if (!is_new && !(fs::is_directory(path, unreachable) && fs::is_empty(path, unreachable)))
    return std::nullopt;
  const bool is_file = is_new && path.ends_with(".db");
  return Properties{{"uri", "sqlite:///" + (is_file ? path : io::child_of(path, "catalog.db"))}};
}

[[noreturn]] void throw_no_such_catalog(const std::string& wanted, const Config& config) {
  const std::vector<std::string> names(std::from_range, std::views::keys(config.catalogs));
  if (wanted.empty()) {
    throw Error(ErrorKind::usage, "no catalog is given, and PyIceberg's configuration has no default one",
                "Pass --catalog with a folder, a sqlite:/// URI or a name from .pyiceberg.yaml; or name a "
                "table by its folder, such as ./warehouse/db/table. " +
                    suggest_one_of(config.default_catalog, names));
  }
  const std::string suggestion = suggest_one_of(wanted, names);
  throw Error(
      ErrorKind::not_found,
      fmt::format("catalog '{}' is not a folder, a catalog's URI or a name in .pyiceberg.yaml", wanted),
      suggestion.empty() ? "Check the path, or pass a sqlite:/// URI." : suggestion);
}

CatalogSettings find_settings(const Access& access, IfMissing if_missing) {
  const std::string wanted =
      access.catalog.empty() ? std::string(find_property(access.environment, "ICEKEEL_CATALOG").value_or(""))
                             : access.catalog;
  if (is_catalog_uri(wanted)) return {.properties = {{"uri", wanted}}};
  const auto path = io::local_path(wanted);
  if (!path) return {.properties = {{"type", "hadoop"}, {"warehouse", wanted}}};

  const Config config = wanted.contains('/') ? Config{} : load_config(access.environment);
  const std::string& name = wanted.empty() ? config.default_catalog : wanted;
  if (const auto found = config.catalogs.find(lowercase(name)); found != config.catalogs.end()) {
    return {name, found->second};
  }
  if (wanted == "glue") return {name, {{"type", "glue"}}};
  if (access.properties.contains("uri") || access.properties.contains("type")) {
    return {wanted.empty() ? std::nullopt : std::optional(wanted), {}};
  }
  if (if_missing == IfMissing::create) {
    if (auto properties = settings_of_new_path(*path, config)) return {.properties = *std::move(properties)};
  }
  if (auto properties = settings_of_path(*path)) return {.properties = *std::move(properties)};
  throw_no_such_catalog(wanted, config);
}

std::string kind_of(const Properties& properties) {
  std::string type = lowercase(find_property(properties, "type").value_or(""));
  const std::string_view uri = find_property(properties, "uri").value_or("");
  if (!type.empty() && type != "sql" && type != "jdbc") return type;
  if (uri.starts_with("sqlite") || uri.starts_with("jdbc:sqlite:")) return "sqlite";
  if (uri.starts_with("http")) return "rest";
  if (uri.starts_with("thrift")) return "hive";
  if (uri.empty() && type.empty() && properties.contains("warehouse")) return "hadoop";
  // Only the scheme: the rest of a URI may hold a password.
  const std::string_view bare = uri.substr(uri.starts_with("jdbc:") ? 5 : 0);
  return bare.contains(':') ? std::string(bare.substr(0, bare.find_first_of(":+"))) : "";
}

std::string warehouse_name(const std::string& warehouse) {
  const auto path = io::local_path(warehouse);
  const std::string name(io::base_name(path ? fs::absolute(*path).lexically_normal().string() : warehouse));
  return name.empty() ? "default" : name;
}

CatalogSettings settings_with_overrides(const Access& access, IfMissing if_missing) {
  CatalogSettings settings = find_settings(access, if_missing);
  for (const auto& [key, value] : access.properties) settings.properties[key] = value;
  if (const auto chosen = find_property(settings.properties, "catalog-name")) settings.name = *chosen;
  register_secrets(settings.properties);
  return settings;
}

std::optional<SqliteSettings> as_sqlite(CatalogSettings settings, const Access& access) {
  const auto path = sqlite_path(settings.properties["uri"]);
  if (!path || kind_of(settings.properties) != "sqlite") return std::nullopt;
  return SqliteSettings{*path, settings.name, settings.properties["warehouse"], access.is_dry_run};
}

/// An empty file is a database that another process is still creating, or was killed while creating.
bool is_missing(const SqliteSettings& settings) {
  std::error_code unreachable;
  return !fs::exists(settings.path, unreachable) || fs::file_size(settings.path, unreachable) == 0;
}

/// A table that is named by its location needs no catalog, but a configured catalog supplies the storage
/// properties.
Properties storage_properties(const Access& access) {
  if (access.catalog.empty() && find_property(access.environment, "ICEKEEL_CATALOG").value_or("").empty()) {
    const Config config = load_config(access.environment);
    if (!config.catalogs.contains(lowercase(config.default_catalog))) return access.properties;
  }
  return settings_with_overrides(access, IfMissing::create).properties;
}

std::shared_ptr<Catalog> open_by_kind(CatalogSettings settings, const Access& access, IfMissing if_missing) {
  auto& [name, properties] = settings;
  const std::string kind = kind_of(properties);
  if (kind == "postgresql" || kind == "postgres") return open_postgres_catalog(name, properties, access);
  if (kind == "rest") return open_rest_catalog(name.value_or(kind), properties, access);
  if (kind == "glue") return open_glue_catalog(name.value_or(kind), properties, access);
  if (kind == "hive") return open_hive_catalog(name.value_or(kind), properties, access);
  const Storage storage = storage_of(access, properties);
  if (auto sqlite = as_sqlite(settings, access)) return open_sqlite_catalog(*std::move(sqlite), storage);
  if (const std::string& warehouse = properties["warehouse"]; !warehouse.empty() && kind == "hadoop") {
    return open_warehouse_catalog(name.value_or(warehouse_name(warehouse)), warehouse,
                                  typed_location_store(access, warehouse), storage, if_missing);
  }
  const std::string subject = name ? fmt::format("catalog '{}'", *name) : "the catalog";
  if (kind.empty() || kind == "sqlite" || kind == "hadoop") {
    throw Error(
        ErrorKind::usage, subject + " has no usable `uri` or `warehouse`",
        "A SQLite catalog needs a uri such as sqlite:////data/catalog.db; type hadoop needs a warehouse.");
  }
  throw Error(ErrorKind::unsupported,
              fmt::format("{} is of the kind '{}', which icekeel does not open", subject, kind),
              "It opens REST, Glue, Hive, PostgreSQL and SQLite catalogs, and folders. To look at a table of "
              "another, name its folder or its metadata file.");
}

/// The identity omits whatever may differ between clients of one catalog, such as their host name for the
/// server.
std::string identity_of(Properties properties, const Catalog& catalog) {
  const std::string kind = kind_of(properties);
  if (kind == "hadoop") return {};
  if (kind == "glue") return fmt::format("glue {} {}", properties["glue.id"], properties["glue.region"]);
  const std::string& uri = properties["uri"];
  const auto path = sqlite_path(uri);
  const std::string server = path ? fs::weakly_canonical(fs::absolute(*path)).string() : public_uri(uri);
  const std::string part = kind == "rest" ? properties["warehouse"] : kind == "hive" ? "" : catalog.name();
  return fmt::format("{} {} {}", kind, server, part);
}

std::shared_ptr<Catalog> open_with(const CatalogSettings& settings, const Access& access,
                                   IfMissing if_missing) {
  std::shared_ptr<Catalog> catalog = open_by_kind(settings, access, if_missing);
  catalog->traits.identity = identity_of(settings.properties, *catalog);
  return catalog;
}

}  // namespace

std::shared_ptr<const io::Store> recorded_files_store(const Access& access) {
  // Only a remote location needs the configuration, so a mistake in that does not stop work on a local table.
  struct Stores {
    std::shared_ptr<const io::Store> local = io::make_local_store();
    Mutex mutex;
    std::shared_ptr<const io::Store> remote GUARDED_BY(mutex);
  };
  const auto route = [stores = std::make_shared<Stores>(), access](std::string_view location, io::Purpose) {
    if (io::local_path(location)) return io::Route{stores->local.get(), std::string(location)};
    const MutexLock lock(stores->mutex);
    if (!stores->remote)
      stores->remote = io::make_store({storage_properties(access), access.environment, access.events});
    return io::Route{stores->remote.get(), std::string(location)};
  };
  return guarded(io::make_routed_store(route), access);
}

std::shared_ptr<const io::Store> typed_location_store(const Access& access, std::string_view location) {
  if (!io::local_path(location)) return recorded_files_store(access);
  return access.is_dry_run ? io::refusing_changes(io::make_local_store()) : io::make_local_store();
}

CatalogDescription describe_catalog(const Access& access) {
  CatalogSettings settings = settings_with_overrides(access, IfMissing::fail);
  return {kind_of(settings.properties), std::move(settings.properties)};
}

std::string catalog_address(const Access& access) {
  auto [name, properties] = settings_with_overrides(access, IfMissing::fail);
  const std::string kind = kind_of(properties);
  std::vector<std::string> parts = {kind};
  if (name) parts.push_back(*name);
  for (const std::string& text : {properties["uri"], properties["warehouse"]}) {
    const bool is_folder = kind == "hadoop" && !text.empty();
    const auto path = is_folder ? io::local_path(text) : sqlite_path(text);
    if (!text.empty())
      parts.push_back(path ? fs::weakly_canonical(fs::absolute(*path)).string() : public_uri(text));
  }
  if (kind != "glue") return join(parts, " ");
  for (const char* key : {"glue.id", "glue.region", "glue.profile-name", "glue.endpoint", "client.region",
                          "client.profile-name"}) {
    if (const auto value = find_property(properties, key))
      parts.push_back(fmt::format("{}={}", key, public_uri(*value)));
  }
  for (const char* key : {"AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_ENDPOINT_URL_GLUE"}) {
    if (const auto value = find_property(access.environment, key))
      parts.push_back(fmt::format("{}={}", key, public_uri(*value)));
  }
  return join(parts, " ");
}

std::shared_ptr<Catalog> open_catalog(const Access& access) {
  return open_with(settings_with_overrides(access, IfMissing::fail), access, IfMissing::fail);
}

std::shared_ptr<Catalog> open_or_create_catalog(const Access& access) {
  const CatalogSettings settings = settings_with_overrides(access, IfMissing::create);
  if (const auto sqlite = as_sqlite(settings, access); sqlite && is_missing(*sqlite))
    create_sqlite_catalog(*sqlite, storage_of(access, settings.properties));
  return open_with(settings, access, IfMissing::create);
}

std::optional<std::string> missing_catalog_database(const Access& access) {
  const auto sqlite = as_sqlite(settings_with_overrides(access, IfMissing::create), access);
  return sqlite && is_missing(*sqlite) ? std::optional(sqlite->path) : std::nullopt;
}

std::shared_ptr<const TableOperations> open_table_folder(const Access& access, std::string folder) {
  auto store = typed_location_store(access, folder);
  return std::make_shared<PathTableOperations>(
      std::move(folder), std::move(store),
      Storage{recorded_files_store(access), access.remaps, access.events});
}

}  // namespace icekeel::catalog
