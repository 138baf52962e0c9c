#include "catalog/sql/sql_catalog.h"

#include <algorithm>

#include "base/text.h"
#include "catalog/places.h"
#include "io/location.h"

namespace icekeel::catalog {
namespace {

using Row = SqlDatabase::Row;

class SqlPointers final : public Pointers {
 public:
  SqlPointers(SqlConnections connections, std::optional<std::string> name, const Events& events)
      : connections_(std::move(connections)), reader_(*connections_.reader) {
    const auto columns = reader_.columns_of("iceberg_tables");
    if (columns.empty()) {
      throw Error(ErrorKind::invalid,
                  fmt::format("catalog database {}: it has no table iceberg_tables", reader_.description()),
                  "--catalog must name the database of a PyIceberg or JDBC catalog.");
    }
    // The older layout has no views, and no column to tell them by.
    has_types_ = std::ranges::contains(columns, "iceberg_type");
    has_namespaces_ = !reader_.columns_of("iceberg_namespace_properties").empty();
    name_ = choose_name(std::move(name), events);
  }

  const std::string& name() const { return name_; }

  std::vector<std::string> list_namespaces() const override {
    std::string sql = "SELECT DISTINCT table_namespace FROM iceberg_tables WHERE catalog_name = ?1";
    if (has_namespaces_)
      sql += " UNION SELECT namespace FROM iceberg_namespace_properties WHERE catalog_name = ?1";
    return reader_.first_column(sql, {name_});
  }

  CatalogContents list() const override { return {entries(" WHERE catalog_name = ?1", {name_})}; }

  std::optional<CatalogEntry> find(const TableId& id) const override {
    auto found = entries(where_name, key(id));
    return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
  }

  std::string namespace_location(const TableId& id, const std::string& warehouse) const override {
    if (has_namespaces_) {
      const auto chosen = reader_.first_column(
          "SELECT property_value FROM iceberg_namespace_properties"
          " WHERE catalog_name = ?1 AND namespace = ?2 AND property_key = 'location' AND property_value <> "
          "''",
          {name_, join(id.ns, ".")});
      if (!chosen.empty()) return recorded_location(chosen.front(), {});
    }
    std::string folder = warehouse;
    for (const std::string& level : id.ns) folder = io::child_of(folder, folder_name(level));
    return warehouse.empty() ? "" : folder;
  }

  bool repoint(const TableId& id, const PointerSwap& change) const override {
    return !connections_.connect_to_change()
                ->query("UPDATE iceberg_tables SET metadata_location = ?5, previous_metadata_location = ?4" +
                            where_table() + " AND coalesce(metadata_location, '') = ?4 RETURNING 1",
                        key(id, {change.from, change.to.location}))
                .empty();
  }

  std::string probe_commit(const TableId& id) const override {
    connections_.connect_to_change()->query(
        "UPDATE iceberg_tables SET metadata_location = '', previous_metadata_location = ''" + where_table() +
            " AND 1 = 0",
        key(id));
    return {};
  }

  bool insert(const TableId& id, const MetadataFile& file) const override {
    return change_name(id, [&](const SqlDatabase& writer) {
      return writer.query(
          fmt::format("INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, "
                      "metadata_location{}) VALUES (?1, ?2, ?3, ?4{})"
                      " ON CONFLICT DO NOTHING RETURNING 1",
                      has_types_ ? ", iceberg_type" : "", has_types_ ? ", 'TABLE'" : ""),
          key(id, {file.location}));
    });
  }

  bool rename(const TableId& from, const TableId& to) const override {
    return change_name(to, [&](const SqlDatabase& writer) {
      return writer.query(
          "UPDATE iceberg_tables SET table_namespace = ?4, table_name = ?5" + where_table() + " RETURNING 1",
          key(from, {join(to.ns, "."), to.name}));
    });
  }

  std::optional<std::string> remove(const TableId& id) const override {
    const auto dropped = connections_.connect_to_change()->first_column(
        "DELETE FROM iceberg_tables" + where_table() + " RETURNING metadata_location", key(id));
    return dropped.empty() ? std::nullopt : std::optional(dropped.front());
  }

 private:
  static constexpr const char* where_name =
      " WHERE catalog_name = ?1 AND table_namespace = ?2 AND table_name = ?3";
  std::string type_column() const { return has_types_ ? "coalesce(iceberg_type, 'TABLE')" : "'TABLE'"; }
  std::string where_table() const { return fmt::format("{} AND {} = 'TABLE'", where_name, type_column()); }

  /// The parameters of `where_name`, and then `more`.
  Row key(const TableId& id, const Row& more = {}) const {
    Row parameters = {name_, join(id.ns, "."), id.name};
    parameters.append_range(more);
    return parameters;
  }

  std::vector<CatalogEntry> entries(std::string_view where, const Row& parameters) const {
    const std::string sql =
        fmt::format("SELECT table_namespace, table_name, metadata_location, {} FROM iceberg_tables{}",
                    type_column(), where);
    std::vector<CatalogEntry> found;
    for (const Row& row : reader_.query(sql, parameters))
      found.push_back({{split(row[0], '.'), row[1]}, row[2], row[3] == "TABLE" ? "" : "view"});
    return found;
  }

  /// Commits `statement`, and the namespace of `id`, if that name is free and the statement returns one row.
  bool change_name(const TableId& id,
                   const std::function<std::vector<Row>(const SqlDatabase&)>& statement) const {
    const std::unique_ptr<SqlDatabase> writer = connections_.connect_to_change();
    writer->begin();
    if (!writer->query(std::string("SELECT 1 FROM iceberg_tables") + where_name, key(id)).empty())
      return false;
    if (statement(*writer).size() != 1) return false;
    if (has_namespaces_) {
      writer->query(
          "INSERT INTO iceberg_namespace_properties (catalog_name, namespace, property_key, property_value)"
          " SELECT ?1, ?2, 'exists', 'true' WHERE NOT EXISTS"
          " (SELECT 1 FROM iceberg_namespace_properties WHERE catalog_name = ?1 AND namespace = ?2)"
          " ON CONFLICT DO NOTHING",
          {name_, join(id.ns, ".")});
    }
    writer->query("COMMIT");
    return true;
  }

  /// A wrong name looks just like an empty catalog, so the other names are always pointed out.
  std::string choose_name(std::optional<std::string> wanted, const Events& events) const {
    std::string sql = "SELECT DISTINCT catalog_name FROM iceberg_tables";
    if (has_namespaces_) sql += " UNION SELECT catalog_name FROM iceberg_namespace_properties";
    const auto names = reader_.first_column(sql + " ORDER BY 1");
    if (names.empty()) return wanted.value_or("default");
    if (wanted ? std::ranges::contains(names, *wanted) : names.size() == 1)
      return wanted.value_or(names.front());

    const std::string holds =
        fmt::format("catalog database {} holds the catalogs: {}", reader_.description(), join(names, ", "));
    constexpr std::string_view how = "Choose one with --prop catalog-name=NAME.";
    if (!wanted && !std::ranges::contains(names, "default"))
      throw Error(ErrorKind::usage, holds, std::string(how));
    std::string chosen = std::move(wanted).value_or("default");
    events.warn(fmt::format("{}; using '{}'. {}", holds, chosen, how));
    return chosen;
  }

  SqlConnections connections_;
  const SqlDatabase& reader_;
  bool has_types_ = false;
  bool has_namespaces_ = false;
  std::string name_;
};

}  // namespace

std::shared_ptr<Catalog> open_sql_catalog(SqlConnections connections, std::optional<std::string> name,
                                          PointerSettings settings) {
  auto pointers =
      std::make_unique<SqlPointers>(std::move(connections), std::move(name), settings.storage.events);
  settings.name = pointers->name();
  return open_pointer_catalog(std::move(pointers), std::move(settings));
}

}  // namespace icekeel::catalog
