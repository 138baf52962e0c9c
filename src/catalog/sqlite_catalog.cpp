#include "catalog/sqlite_catalog.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "base/error.h"
#include "base/random.h"
#include "base/text.h"
#include "catalog/places.h"
#include "catalog/sqlite_database.h"
#include "catalog/table_folder.h"
#include "catalog/versions.h"
#include "io/location.h"

namespace icekeel {
namespace {

using Row = SqliteDatabase::Row;

/// Its rows would name files that only the copy has.
[[noreturn]] void refuse_as_original(const std::string& database) {
  throw Error(
      ErrorKind::usage,
      fmt::format("catalog database {}: it is under no --remap's NEW folder, so it may be the original's",
                  database),
      "Copy it too, and give a --remap whose NEW folder holds the copied database; or register the copy in a "
      "new "
      "catalog outside OLD.");
}

bool is_in_original(const std::string& database, std::span<const RemapRule> rules) {
  // With each rule turned round, the original is the copy.
  std::vector<RemapRule> reversed;
  reversed.reserve(rules.size());
  for (const RemapRule& rule : rules) reversed.push_back({rule.to, rule.from});
  return is_in_copy(database, reversed) && !is_in_copy(database, rules);
}

const RemapRule* rule_for(std::string_view location, std::span<const RemapRule> rules) {
  const auto found = std::ranges::find_if(
      rules, [&](const RemapRule& rule) { return strip_folder(location, rule.from).has_value(); });
  return found == rules.end() ? nullptr : &*found;
}

/// A warehouse that was copied whole, database and all, still names the original's files. It shows by having
/// a twin of the table's metadata file below its own folder.
void check_is_no_copy(const std::string& database, const std::string& metadata_location) {
  const std::string here = std::filesystem::absolute(database).lexically_normal().parent_path().string();
  if (strip_folder(metadata_location, here)) return;
  for (auto slash = metadata_location.find('/', 1); slash != std::string::npos;
       slash = metadata_location.find('/', slash + 1)) {
    const std::string twin = here + metadata_location.substr(slash);
    std::error_code unreachable;
    if (!std::filesystem::exists(twin, unreachable) || is_same_place(twin, metadata_location)) continue;
    const std::string original = metadata_location.substr(0, slash);
    throw Error(ErrorKind::usage,
                fmt::format("{} is a copy: new files would go to the original, {}", here, original),
                "To change the copy, pass --remap " + shell_quote(fmt::format("{}={}", original, here)));
  }
}

SqliteDatabase connect_to_change(const SqliteSettings& settings, SqliteMode mode) {
  if (settings.is_dry_run) throw Error(ErrorKind::usage, "--dry-run: this would change the catalog");
  if (mode == SqliteMode::create)
    std::filesystem::create_directories(std::filesystem::absolute(settings.path).parent_path());
  return {settings.path, mode};
}

/// Engines disagree on how to escape the rest in a URI.
std::string folder_name(std::string name) {
  const auto is_awkward = [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0 && c != '-'; };
  std::ranges::replace_if(name, is_awkward, '_');
  return name;
}

class SqliteCatalog final : public Catalog {
 public:
  SqliteCatalog(SqliteSettings settings, Storage storage)
      : settings_(std::move(settings)),
        storage_(std::move(storage)),
        database_(settings_.path, SqliteMode::read) {
    const std::string& path = settings_.path;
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
    name_ = choose_name(path, settings_.name, storage_.events);
  }

  std::string name() const override { return name_; }
  std::shared_ptr<const Store> store() const override { return storage_.store; }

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

  std::string metadata_location(const TableId& id) const override {
    auto locations = metadata_locations(id);
    if (locations.empty()) throw_no_such_table(*this, to_string(id));
    return std::move(locations.front());
  }

  MetadataFile load_table(const TableId& id) const override {
    std::string location = metadata_location(id);
    if (location.empty()) fail_invalid("the catalog's row for this table has no metadata location");
    return read_metadata_file(*storage_.store, std::move(location));
  }

  void check_can_commit(const std::string& location, const TableMetadata& /*metadata*/) const override {
    check_may_change(location);
    if (storage_.remaps.empty()) check_is_no_copy(settings_.path, location);
  }

  CommitReply commit(const TableId& id, const TableChange& change) const override {
    check_may_change(change.base_location);
    const SqliteDatabase writer = connect_to_change(settings_, SqliteMode::write);
    if (metadata_locations(id) != Row{change.base_location})
      return {CommitStatus::conflict, std::string(lost_the_race)};
    NextVersion next = next_version(*storage_.store, change, change.base_location);
    if (!next.version) return {CommitStatus::conflict, std::move(next.conflict)};
    const std::int64_t number = any_version(base_name(change.base_location)).value_or(-1) + 1;
    return store_and_name(*std::move(next.version), number, [&](const std::string& location) {
      return swap(writer, id, change.base_location, location);
    });
  }

  std::string place_table(const TableId& id, const std::string& wanted) const override {
    check_may_change_names();
    if (is_taken(database_, id)) throw_name_taken(*this, id);
    const std::string root = recorded_location(warehouse(), storage_.remaps);
    std::string location = wanted.empty() ? child_of(namespace_location(id, root), folder_name(id.name))
                                          : recorded_location(wanted, storage_.remaps);
    // A table that was dropped or renamed keeps its folder.
    if (wanted.empty() &&
        !in_file("folder", location, [&] { return storage_.store->list(location); }).empty())
      location += "-" + random_uuid().substr(0, 8);
    check_location_is_free(*storage_.store, location, root);
    return location;
  }

  MetadataFile create_table(const TableId& id, const NewTable& table) const override {
    const SqliteDatabase writer = connect();
    NewVersion version = first_version(table);
    note_copy(writer, version.file.metadata.location);
    CommitReply reply = store_and_name(
        std::move(version), 0, [&](const std::string& location) { return insert(writer, id, location); });
    if (reply.status == CommitStatus::conflict) throw_name_taken(*this, id);
    if (reply.status == CommitStatus::accepted) return std::move(reply.file);
    throw Error(ErrorKind::io, reply.reason, "`icekeel ls` shows whether the table was created.");
  }

  void check_can(NameChange /*change*/) const override { check_may_change_names(); }

  void register_table(const TableId& id, const std::string& location,
                      const std::optional<std::string>& replaced) const override {
    const SqliteDatabase writer = connect();
    note_copy(writer, location);
    if (replaced ? swap(writer, id, *replaced, location) : insert(writer, id, location)) return;
    if (!replaced) throw_name_taken(*this, id);
    throw Error(ErrorKind::io,
                fmt::format("another writer changed '{}', so it was not replaced", to_string(id)),
                "Stop the table's writers, and run this again.");
  }

  void rename_table(const TableId& from, const TableId& to) const override {
    const SqliteDatabase writer = connect();
    writer.query("BEGIN IMMEDIATE");
    if (is_taken(writer, to)) throw_name_taken(*this, to);
    const auto renamed = writer.query(
        "UPDATE iceberg_tables SET table_namespace = ?4, table_name = ?5" + where_table() + " RETURNING 1",
        key(from, {join(to.space, "."), to.name}));
    if (renamed.size() != 1) throw_no_such_table(*this, to_string(from));
    add_namespace(writer, to);
    writer.query("COMMIT");
  }

  std::string drop_table(const TableId& id) const override {
    const auto dropped = connect().query(
        "DELETE FROM iceberg_tables" + where_table() + " RETURNING metadata_location", key(id));
    if (dropped.empty()) throw_no_such_table(*this, to_string(id));
    return dropped.front().front();
  }

 private:
  static constexpr const char* where_name =
      " WHERE catalog_name = ?1 AND table_namespace = ?2 AND table_name = ?3";
  std::string where_table() const { return where_name + only_tables_; }

  /// The parameters of `where_name`, and then `more`.
  Row key(const TableId& id, const Row& more = {}) const {
    Row parameters = {name_, join(id.space, "."), id.name};
    parameters.append_range(more);
    return parameters;
  }

  SqliteDatabase connect() const {
    check_may_change_names();
    return connect_to_change(settings_, SqliteMode::write);
  }

  /// The rules under which tables were added while the database lay outside the copy. A copy's row names the
  /// original's files, so nothing else tells this catalog from the original's.
  std::vector<RemapRule> noted_copies() const {
    std::vector<RemapRule> rules;
    if (first_column("SELECT name FROM pragma_table_info('icekeel_copies')").empty()) return rules;
    for (const Row& row :
         database_.query("SELECT original, copy FROM icekeel_copies ORDER BY length(original) DESC"))
      rules.push_back({row[0], row[1]});
    return rules;
  }

  void note_copy(const SqliteDatabase& writer, const std::string& location) const {
    const RemapRule* rule = rule_for(location, storage_.remaps);
    if (rule == nullptr || is_in_copy(settings_.path, storage_.remaps)) return;
    if (const auto noted = noted_copies(); rule_for(location, noted) != nullptr)
      return check_may_change(location);
    writer.query("CREATE TABLE IF NOT EXISTS icekeel_copies (original TEXT PRIMARY KEY, copy TEXT NOT NULL)");
    writer.query("INSERT INTO icekeel_copies VALUES (?1, ?2)", {rule->from, recorded_location(rule->to, {})});
  }

  /// For the table whose metadata file is at `location`.
  void check_may_change(const std::string& location) const {
    if (is_in_copy(settings_.path, storage_.remaps)) return;
    const std::vector<RemapRule> noted = noted_copies();
    const RemapRule* rule = rule_for(location, noted);
    if (rule == nullptr && !storage_.remaps.empty()) refuse_as_original(settings_.path);
    if (rule == nullptr || is_same_place(remap(location, storage_.remaps), remap(location, noted))) return;
    throw Error(
        ErrorKind::usage, fmt::format("this catalog holds {} as its copy in {}", rule->from, rule->to),
        "To change the copy, pass --remap " + shell_quote(fmt::format("{}={}", rule->from, rule->to)));
  }

  /// Outside the copy, only a catalog that holds nothing but copies is surely not the original's.
  void check_may_change_names() const {
    if (storage_.remaps.empty() || is_in_copy(settings_.path, storage_.remaps)) return;
    const std::vector<RemapRule> noted = noted_copies();
    const auto is_copy = [&](const std::string& location) { return rule_for(location, noted) != nullptr; };
    if (is_in_original(settings_.path, storage_.remaps) ||
        !std::ranges::all_of(first_column("SELECT metadata_location FROM iceberg_tables"), is_copy))
      refuse_as_original(settings_.path);
  }

  /// By a table or a view.
  bool is_taken(const SqliteDatabase& database, const TableId& id) const {
    return !database.query(std::string("SELECT 1 FROM iceberg_tables") + where_name, key(id)).empty();
  }

  /// False if the row no longer names `from`: of two writers, only one can find that it does.
  bool swap(const SqliteDatabase& writer, const TableId& id, const std::string& from,
            const std::string& to) const {
    return !writer
                .query("UPDATE iceberg_tables SET metadata_location = ?5, previous_metadata_location = ?4" +
                           where_table() + " AND coalesce(metadata_location, '') = ?4 RETURNING 1",
                       key(id, {from, to}))
                .empty();
  }

  /// False if the name is taken.
  bool insert(const SqliteDatabase& writer, const TableId& id, const std::string& location) const {
    writer.query("BEGIN IMMEDIATE");
    if (is_taken(writer, id)) return false;
    const bool has_type = !only_tables_.empty();
    writer.query(fmt::format("INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, "
                             "metadata_location{}) VALUES (?1, ?2, ?3, ?4{})",
                             has_type ? ", iceberg_type" : "", has_type ? ", 'TABLE'" : ""),
                 key(id, {location}));
    add_namespace(writer, id);
    writer.query("COMMIT");
    return true;
  }

  void add_namespace(const SqliteDatabase& writer, const TableId& id) const {
    if (!has_namespaces_) return;
    writer.query(
        "INSERT INTO iceberg_namespace_properties (catalog_name, namespace, property_key, property_value)"
        " SELECT ?1, ?2, 'exists', 'true' WHERE NOT EXISTS"
        " (SELECT 1 FROM iceberg_namespace_properties WHERE catalog_name = ?1 AND namespace = ?2)",
        {name_, join(id.space, ".")});
  }

  /// Writes the file, then calls `name_it`. The file is removed only if no row can be naming it.
  CommitReply store_and_name(NewVersion version, std::int64_t number,
                             const std::function<bool(const std::string& location)>& name_it) const {
    const TableMetadata& metadata = version.file.metadata;
    const std::string_view chosen = find_property(metadata.properties, "write.metadata.path").value_or("");
    const std::string location =
        child_of(chosen.empty() ? child_of(metadata.location, "metadata") : std::string(chosen),
                 fmt::format("{:05}-{}{}", number, random_uuid(), version.suffix()));
    try {
      in_file("new file", location, [&] { storage_.store->put(location, version.bytes); });
      version.file.location = location;
      if (name_it(location)) return {.status = CommitStatus::accepted, .file = std::move(version.file)};
    } catch (const UncertainError& error) {
      return {CommitStatus::unknown, error.what()};
    } catch (const Error&) {
      discard(location);
      throw;
    }
    discard(location);
    return {CommitStatus::conflict, std::string(lost_the_race)};
  }

  void discard(const std::string& location) const {
    try {
      storage_.store->remove(location);
    } catch (const Error& error) {
      storage_.events.trace(fmt::format("{} is left as an orphan: {}", location, error.what()));
    }
  }

  std::string warehouse() const {
    return settings_.warehouse.empty() ? std::filesystem::absolute(settings_.path).parent_path().string()
                                       : settings_.warehouse;
  }

  std::string namespace_location(const TableId& id, std::string root) const {
    if (has_namespaces_) {
      const auto chosen = first_column(
          "SELECT property_value FROM iceberg_namespace_properties"
          " WHERE catalog_name = ? AND namespace = ? AND property_key = 'location' AND property_value <> ''",
          {name_, join(id.space, ".")});
      if (!chosen.empty()) return recorded_location(chosen.front(), {});
    }
    for (const std::string& level : id.space) root = child_of(root, folder_name(level));
    return root;
  }

  std::vector<std::string> first_column(const std::string& sql,
                                        const SqliteDatabase::Row& parameters = {}) const {
    std::vector<std::string> values;
    for (auto& row : database_.query(sql, parameters)) values.push_back(std::move(row.front()));
    return values;
  }

  std::vector<std::string> metadata_locations(const TableId& id) const {
    return first_column("SELECT metadata_location FROM iceberg_tables" + where_table(), key(id));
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

  SqliteSettings settings_;
  Storage storage_;
  SqliteDatabase database_;
  std::string only_tables_;
  bool has_namespaces_ = false;
  std::string name_;
};

}  // namespace

std::shared_ptr<Catalog> open_sqlite_catalog(SqliteSettings settings, Storage storage) {
  return std::make_shared<SqliteCatalog>(std::move(settings), std::move(storage));
}

void create_sqlite_catalog(const SqliteSettings& settings, const Storage& storage) {
  if (is_in_original(settings.path, storage.remaps)) refuse_as_original(settings.path);
  const SqliteDatabase database = connect_to_change(settings, SqliteMode::create);
  database.query("BEGIN IMMEDIATE");
  database.query(
      "CREATE TABLE IF NOT EXISTS iceberg_tables (catalog_name VARCHAR(255) NOT NULL,"
      " table_namespace VARCHAR(255) NOT NULL, table_name VARCHAR(255) NOT NULL,"
      " metadata_location VARCHAR(1000), previous_metadata_location VARCHAR(1000), iceberg_type VARCHAR(5),"
      " PRIMARY KEY (catalog_name, table_namespace, table_name))");
  database.query(
      "CREATE TABLE IF NOT EXISTS iceberg_namespace_properties (catalog_name VARCHAR(255) NOT NULL,"
      " namespace VARCHAR(255) NOT NULL, property_key VARCHAR(255) NOT NULL, property_value VARCHAR(1000),"
      " PRIMARY KEY (catalog_name, namespace, property_key))");
  database.query("COMMIT");
}

}  // namespace icekeel
