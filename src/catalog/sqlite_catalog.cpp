#include "catalog/sqlite_catalog.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "catalog/sqlite_database.h"

namespace icekeel {
namespace {

class SqliteCatalog final : public Catalog {
 public:
  SqliteCatalog(const std::string& path, std::optional<std::string> name, std::shared_ptr<const Store> store,
                const Events& events)
      : database_(path), store_(std::move(store)) {
    const auto columns = first_column("SELECT lower(name) FROM pragma_table_info('iceberg_tables')");
    if (columns.empty()) {
      throw Error(ErrorKind::invalid,
                  fmt::format("catalog database {}: it has no table iceberg_tables", path),
                  "--catalog must name the SQLite database of a PyIceberg or JDBC catalog.");
    }
    // The older layout has no views, and no column to tell them by.
    if (std::ranges::contains(columns, "iceberg_type")) {
      only_tables_ = " AND (iceberg_type IS NULL OR iceberg_type = 'TABLE')";
    }
    has_namespaces_ =
        !first_column("SELECT name FROM pragma_table_info('iceberg_namespace_properties')").empty();
    name_ = choose_name(path, std::move(name), events);
  }

  std::string name() const override { return name_; }
  std::shared_ptr<const Store> store() const override { return store_; }

  std::vector<std::string> list_namespaces() const override {
    std::string sql = "SELECT DISTINCT table_namespace FROM iceberg_tables WHERE catalog_name = ?1";
    if (has_namespaces_)
      sql += " UNION SELECT namespace FROM iceberg_namespace_properties WHERE catalog_name = ?1";
    return first_column(sql + " ORDER BY 1", {name_});
  }

  std::vector<TableId> list_tables() const override {
    std::vector<TableId> tables;
    const std::string sql = "SELECT table_namespace, table_name FROM iceberg_tables WHERE catalog_name = ?";
    for (const auto& row : database_.query(sql + only_tables_, {name_}))
      tables.push_back({split(row[0], '.'), row[1]});
    std::ranges::sort(tables);
    return tables;
  }

  bool has_table(const TableId& id) const override { return !metadata_locations(id).empty(); }

  MetadataFile load_table(const TableId& id) const override {
    const auto locations = metadata_locations(id);
    if (locations.empty()) throw_no_such_table(*this, to_string(id));
    if (locations.front().empty()) fail_invalid("the catalog's row for this table has no metadata location");
    return read_metadata_file(*store_, locations.front());
  }

 private:
  std::vector<std::string> first_column(const std::string& sql,
                                        const SqliteDatabase::Row& parameters = {}) const {
    std::vector<std::string> values;
    for (auto& row : database_.query(sql, parameters)) values.push_back(std::move(row.front()));
    return values;
  }

  std::vector<std::string> metadata_locations(const TableId& id) const {
    return first_column(
        "SELECT metadata_location FROM iceberg_tables"
        " WHERE catalog_name = ? AND table_namespace = ? AND table_name = ?" +
            only_tables_,
        {name_, join(id.space, "."), id.name});
  }

  /// A wrong name looks just like an empty catalog, so the other names are always pointed out.
  std::string choose_name(const std::string& path, std::optional<std::string> wanted,
                          const Events& events) const {
    std::string sql = "SELECT DISTINCT catalog_name FROM iceberg_tables";
    if (has_namespaces_) sql += " UNION SELECT catalog_name FROM iceberg_namespace_properties";
    const auto names = first_column(sql + " ORDER BY 1");
    if (names.empty()) return wanted.value_or("default");
    if (wanted ? std::ranges::contains(names, *wanted) : names.size() == 1)
      return wanted.value_or(names.front());

    const std::string holds =
        fmt::format("catalog database {} holds the catalogs: {}", path, join(names, ", "));
    constexpr std::string_view how = "Choose one with --prop catalog-name=NAME.";
    if (!wanted && !std::ranges::contains(names, "default"))
      throw Error(ErrorKind::usage, holds, std::string(how));
    std::string chosen = std::move(wanted).value_or("default");
    events.warn(fmt::format("{}; using '{}'. {}", holds, chosen, how));
    return chosen;
  }

  SqliteDatabase database_;
  std::shared_ptr<const Store> store_;
  std::string only_tables_;
  bool has_namespaces_ = false;
  std::string name_;
};

}  // namespace

std::shared_ptr<Catalog> open_sqlite_catalog(const std::string& path, std::optional<std::string> name,
                                             std::shared_ptr<const Store> store, const Events& events) {
  return std::make_shared<SqliteCatalog>(path, std::move(name), std::move(store), events);
}

}  // namespace icekeel
