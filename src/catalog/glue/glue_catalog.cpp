#include "catalog/glue/glue_catalog.h"

#include <algorithm>
#include <atomic>

#include "base/json/access.h"
#include "base/text.h"
#include "catalog/glue/glue_client.h"
#include "catalog/glue/glue_definition.h"
#include "catalog/pointer/metastore.h"
#include "format/table_properties.h"

namespace icekeel::catalog {
namespace {

constexpr std::string_view not_found = "EntityNotFoundException";
constexpr std::string_view already_exists = "AlreadyExistsException";
constexpr std::string_view modified = "ConcurrentModificationException";

bool is_s3_tables_id(std::string_view catalog_id) {
  return catalog_id.contains("s3tablescatalog");
}

/// S3 Tables stops expiring snapshots of a table that has a tag, a branch or its own retention properties.
bool suits_s3_tables_expiry(const TableMetadata& metadata) {
  return metadata.refs.size() <= 1 &&
         !metadata.properties.contains(table_property::max_snapshot_age_ms.key) &&
         !metadata.properties.contains(table_property::min_snapshots_to_keep.key);
}

class GluePointers final : public Pointers {
 public:
  GluePointers(const Properties& properties, const Access& access)
      : glue_(io::find_aws_service("glue", properties, access.environment, access.events),
              std::string(find_property(properties, "glue.id").value_or(""))),
        skips_archive_(lowercase(find_property(properties, "glue.skip-archive").value_or("")) != "false"),
        events_(access.events) {}

  std::vector<std::string> list_namespaces() const override {
    std::vector<std::string> names;
    const auto take = [&](const Json& database) { names.push_back(text_or_empty(database, "Name")); };
    if (glue_.read_all("GetDatabases", Json::object(), "DatabaseList", take)) return names;
    throw Error(ErrorKind::not_found, fmt::format("Glue has no catalog '{}'", glue_.catalog_id()),
                "Check glue.id and the region.");
  }

  CatalogContents list() const override {
    return list_databases(list_namespaces(), [&](const std::string& name) { return list_database(name); });
  }

  std::optional<CatalogEntry> find(const TableId& id) const override {
    const Json table = get_table(id);
    if (table.is_null()) return std::nullopt;
    CatalogEntry entry = glue_entry(id.ns.front(), table);
    if (member_or_null(table, "IsRegisteredWithLakeFormation") == true)
      entry.advice_if_denied = "Lake Formation governs this table. " + glue_.lake_formation_advice();
    return entry;
  }

  ManagedMaintenance managed_maintenance(const TableId& id, const TableMetadata& metadata) const override {
    try {
      const Json table = get_table(id);
      if (table.is_null()) return {};
      if (is_in_s3_tables(table)) return {"S3 Tables", true, suits_s3_tables_expiry(metadata), true};
      return optimizers_of(
          id, glue_.catalog_id().empty() ? text_or_empty(table, "CatalogId") : glue_.catalog_id());
    } catch (const Error& error) {
      // What fails for one table mostly fails for all of them.
      const std::string text = fmt::format("cannot tell whether a Glue optimizer maintains {}: {}. {}",
                                           to_string(id), error.what(), error.next_step());
      has_warned_.exchange(true) ? events_.trace(text) : events_.warn(text);
      return {};
    }
  }

  void check_name(const TableId& id) const override {
    check_metastore_name(id, "Glue");
    if (!is_s3_tables_id(glue_.catalog_id())) return;
    throw Error(ErrorKind::unsupported,
                "S3 Tables chooses where its tables lie, so none is added through Glue's API",
                "Configure its REST endpoint as a catalog instead.");
  }

  std::string namespace_location(const TableId& id, const std::string& warehouse) const override {
    const GlueReply reply = glue_.read("GetDatabase", {{"Name", id.ns.front()}}, {not_found});
    return database_location(id, text_or_empty(member_or_null(reply.body, "Database"), "LocationUri"),
                             warehouse);
  }

  bool repoint(const TableId& id, const PointerSwap& change) const override {
    const Json table = get_iceberg_table(id);
    if (table.is_null() || pointer_of(table) != change.from) return false;
    return update(id, table, swapped_glue_table(table, change));
  }

  /// Glue checks the permission first, and then rejects a version that the table does not have.
  std::string probe_commit(const TableId& id) const override {
    Json table = get_iceberg_table(id);
    if (table.is_null()) return "the table is gone";
    if (!text_or_empty(table, "VersionId").empty())
      table["VersionId"] = std::to_string(std::numeric_limits<int>::max());
    if (!update(id, table, glue_table_input(table))) return {};
    throw Error(ErrorKind::unsupported,
                "this Glue ignores VersionId, so one writer could overwrite another's commit",
                "Use a catalog that swaps pointers atomically.");
  }

  std::optional<HiveTable> hive_table(const TableId& id) const override {
    HiveTable table = glue_hive_table(get_table(id));
    if (table.partition_columns.empty()) return table;
    glue_.read_all("GetPartitions",
                   {{"DatabaseName", id.ns.front()}, {"TableName", id.name}, {"ExcludeColumnSchema", true}},
                   "Partitions",
                   [&](const Json& partition) { table.partitions.push_back(glue_partition(partition)); });
    return table;
  }

  bool insert(const TableId& id, const MetadataFile& file) const override {
    return create(id, new_glue_table(id.name, file));
  }

  /// Glue has no rename and no conditional delete. So the table is first copied. Then a conditional update
  /// removes the old name's metadata pointer, which stops its writers. Only then is the old name deleted.
  bool rename(const TableId& from, const TableId& to) const override {
    const Json table = get_iceberg_table(from);
    if (table.is_null()) return false;
    check_keeps_files(table);
    Json copy = glue_table_input(table);
    copy["Name"] = to.name;
    if (!create(to, std::move(copy))) return false;
    stop_writers_or_undo(from, to, table);
    with_context(
        fmt::format("it is now {}, but the old name is left, empty, for `icekeel drop`", to_string(to)),
        [&] { return erase(from); });
    return true;
  }

  std::optional<std::string> remove(const TableId& id) const override {
    const Json table = get_iceberg_table(id);
    if (table.is_null()) return std::nullopt;
    check_keeps_files(table);
    return erase(id) ? std::optional(pointer_of(table)) : std::nullopt;
  }

 private:
  static Json name_of(const TableId& id) { return {{"DatabaseName", id.ns.front()}, {"Name", id.name}}; }
  static std::string pointer_of(const Json& table) {
    return text_or_empty(member_or_null(table, "Parameters"), pointer_parameter);
  }

  bool is_in_s3_tables(const Json& table) const {
    const Json& source = member_or_null(table, "FederatedTable");
    return is_s3_tables_id(glue_.catalog_id()) || text_or_empty(source, "ConnectionType") == "aws:s3tables" ||
           text_or_empty(source, "ConnectionName") == "aws:s3tables";
  }

  void check_keeps_files(const Json& table) const {
    if (!is_in_s3_tables(table)) return;
    throw Error(ErrorKind::unsupported, "S3 Tables deletes a table's files along with its name in Glue",
                "Use `aws s3tables rename-table` or `aws s3tables delete-table`.");
  }

  CatalogContents list_database(const std::string& database) const {
    CatalogContents part;
    try {
      glue_.read_all("GetTables", {{"DatabaseName", database}}, "TableList",
                     [&](const Json& table) { part.entries.push_back(glue_entry(database, table)); });
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::io) throw;
      part.denied_namespaces.emplace_back(database, error);
    }
    return part;
  }

  /// Returns null if there is no such table.
  Json get_table(const TableId& id) const {
    if (!is_metastore_name(id) || is_glob(to_string(id))) return nullptr;
    const GlueReply reply = glue_.read("GetTable", name_of(id), {not_found});
    const Json& table = member_or_null(reply.body, "Table");
    if (reply.error.empty() && !table.is_object())
      throw Error(ErrorKind::io, "Glue's GetTable: the reply has no table");
    return table;
  }

  Json get_iceberg_table(const TableId& id) const {
    Json table = get_table(id);
    return !table.is_null() && glue_entry(id.ns.front(), table).foreign_kind.empty() ? std::move(table)
                                                                                     : Json();
  }

  /// Returns false if the table has changed since `read` was fetched.
  bool update(const TableId& id, const Json& read, Json input) const {
    const std::string version = text_or_empty(read, "VersionId");
    if (version.empty()) {
      throw Error(ErrorKind::unsupported,
                  "Glue gives this table no VersionId, so an update could overwrite another writer's commit",
                  "Change it through Glue's REST endpoint.");
    }
    Json request = {{"DatabaseName", id.ns.front()}, {"VersionId", version}, {"SkipArchive", skips_archive_}};
    request["TableInput"] = std::move(input);
    return glue_.change("UpdateTable", std::move(request), {modified, not_found}).error.empty();
  }

  /// False if the name is taken.
  bool create(const TableId& id, Json input) const {
    Json request = {{"DatabaseName", id.ns.front()}};
    request["TableInput"] = std::move(input);
    const std::string error = glue_.change("CreateTable", request, {already_exists, not_found}).error;
    if (error != not_found) return error.empty();
    glue_.change("CreateDatabase", {{"DatabaseInput", {{"Name", id.ns.front()}}}}, {already_exists});
    return glue_.change("CreateTable", request, {already_exists}).error.empty();
  }

  bool erase(const TableId& id) const {
    return glue_.change("DeleteTable", name_of(id), {not_found}).error.empty();
  }

  void stop_writers_or_undo(const TableId& from, const TableId& to, const Json& table) const {
    Json emptied = glue_table_input(table);
    emptied["Parameters"].erase(pointer_parameter);
    emptied["Parameters"][previous_pointer_parameter] = pointer_of(table);
    const std::string both = fmt::format("both {} and {} now exist", to_string(from), to_string(to));
    try {
      // The rejection may be the answer to a duplicate of this same request.
      if (update(from, table, std::move(emptied)) || pointer_of(get_table(from)).empty()) return;
      throw Error(ErrorKind::io,
                  fmt::format("another writer changed '{}', so it was not renamed", to_string(from)),
                  "Stop the table's writers, and run this again.");
    } catch (UncertainError& error) {
      error.add_context(both);
      throw;
    } catch (const Error&) {
      with_context(both, [&] { return erase(to); });
      throw;
    }
  }

  ManagedMaintenance optimizers_of(const TableId& id, const std::string& catalog_id) const {
    Json entries = Json::array();
    for (const char* type : {"compaction", "retention", "orphan_file_deletion"}) {
      Json entry = {{"databaseName", id.ns.front()}, {"tableName", id.name}, {"type", type}};
      if (!catalog_id.empty()) entry["catalogId"] = catalog_id;
      entries.push_back(std::move(entry));
    }
    const Json reply = glue_.read_briefly("BatchGetTableOptimizer", {{"Entries", entries}}, {not_found}).body;
    for (const Json& failure : list_or_empty(reply, "Failures")) {
      const Json& error = member_or_null(failure, "error");
      if (const std::string code = text_or_empty(error, "ErrorCode"); !code.contains("NotFound")) {
        throw Error(ErrorKind::io, fmt::format("{}: {}", code, text_or_empty(error, "ErrorMessage")),
                    "It needs the IAM actions glue:BatchGetTableOptimizer and glue:GetTable.");
      }
    }
    ManagedMaintenance maintenance;
    for (const Json& found : list_or_empty(reply, "TableOptimizers")) {
      const Json& optimizer = member_or_null(found, "tableOptimizer");
      if (member_or_null(member_or_null(optimizer, "configuration"), "enabled") != true) continue;
      const std::string type = text_or_empty(optimizer, "type");
      maintenance.compacts = maintenance.compacts || type == "compaction";
      maintenance.expires = maintenance.expires || type == "retention";
      maintenance.removes_orphans = maintenance.removes_orphans || type == "orphan_file_deletion";
    }
    if (maintenance.compacts || maintenance.expires || maintenance.removes_orphans)
      maintenance.manager = "a Glue optimizer";
    return maintenance;
  }

  GlueClient glue_;
  bool skips_archive_;
  Events events_;
  mutable std::atomic<bool> has_warned_ = false;
};

}  // namespace

std::shared_ptr<Catalog> open_glue_catalog(std::string name, Properties properties, const Access& access) {
  auto pointers = std::make_unique<GluePointers>(properties, access);
  return open_metastore_catalog(std::move(pointers), std::move(name), std::move(properties), access);
}

}  // namespace icekeel::catalog
