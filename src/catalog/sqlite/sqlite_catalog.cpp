#include "catalog/sqlite/sqlite_catalog.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "catalog/places.h"
#include "catalog/sql/sql_catalog.h"
#include "catalog/sqlite/sqlite_database.h"
#include "io/location.h"

namespace icekeel::catalog {
namespace {

/// Refuses to change the original's database, whose rows would then name files that only the copy has.
[[noreturn]] void refuse_as_original(const std::string& database) {
  throw Error(
      ErrorKind::usage,
      fmt::format("catalog database {}: it is under no --remap's NEW folder, so it may be the original's",
                  database),
      "Copy it too, and give a --remap whose NEW folder holds the copied database; or register the copy in a "
      "new "
      "catalog outside OLD.");
}

bool is_in_original(const std::string& database, std::span<const io::RemapRule> rules) {
  // With each rule turned round, the original is the copy.
  std::vector<io::RemapRule> reversed;
  reversed.reserve(rules.size());
  for (const io::RemapRule& rule : rules) reversed.push_back({rule.to, rule.from});
  return is_in_copy(database, reversed) && !is_in_copy(database, rules);
}

const io::RemapRule* rule_for(std::string_view location, std::span<const io::RemapRule> rules) {
  const auto found = std::ranges::find_if(
      rules, [&](const io::RemapRule& rule) { return io::strip_folder(location, rule.from).has_value(); });
  return found == rules.end() ? nullptr : &*found;
}

/// A warehouse that was copied together with its database still names the original's files. Such a copy is
/// recognised by a duplicate of the table's metadata file under the database's own folder.
void check_is_no_copy(const std::string& database, const std::string& metadata_location) {
  const std::string here = std::filesystem::absolute(database).lexically_normal().parent_path().string();
  if (io::strip_folder(metadata_location, here)) return;
  for (auto slash = metadata_location.find('/', 1); slash != std::string::npos;
       slash = metadata_location.find('/', slash + 1)) {
    const std::string twin = here + metadata_location.substr(slash);
    std::error_code unreachable;
    if (!std::filesystem::exists(twin, unreachable) || is_same_location(twin, metadata_location)) continue;
    const std::string original = metadata_location.substr(0, slash);
    throw Error(ErrorKind::usage,
                fmt::format("{} is a copy: new files would go to the original, {}", here, original),
                "To change the copy, pass --remap " + shell_quote(fmt::format("{}={}", original, here)));
  }
}

/// A database file can be copied along with its tables, so its path shows whether it belongs to the original
/// or the copy.
class SqliteGuard final : public CopyGuard {
 public:
  SqliteGuard(std::string path, std::shared_ptr<const SqlDatabase> reader, std::vector<io::RemapRule> remaps)
      : path_(std::move(path)), reader_(std::move(reader)), remaps_(std::move(remaps)) {}

  void check_may_change(const std::string& location) const override {
    check_follows_notes(location);
    if (remaps_.empty()) check_is_no_copy(path_, location);
  }

  /// Outside the copy, only a catalog that holds nothing but copies is surely not the original's.
  void check_may_change_names() const override {
    if (remaps_.empty() || is_in_copy(path_, remaps_)) return;
    const std::vector<io::RemapRule> noted = noted_copies();
    const auto is_copy = [&](const std::string& location) { return rule_for(location, noted) != nullptr; };
    if (is_in_original(path_, remaps_) ||
        !std::ranges::all_of(reader_->first_column("SELECT metadata_location FROM iceberg_tables"), is_copy))
      refuse_as_original(path_);
  }

  void note_table(const std::string& location) const override {
    const io::RemapRule* rule = rule_for(location, remaps_);
    if (rule == nullptr || is_in_copy(path_, remaps_)) return;
    if (const auto noted = noted_copies(); rule_for(location, noted) != nullptr)
      return check_follows_notes(location);
    const SqliteDatabase writer(path_, SqliteMode::write);
    writer.query("CREATE TABLE IF NOT EXISTS icekeel_copies (original TEXT PRIMARY KEY, copy TEXT NOT NULL)");
    writer.query("INSERT INTO icekeel_copies VALUES (?1, ?2)", {rule->from, recorded_location(rule->to, {})});
  }

 private:
  /// Returns the rules under which tables were added while the database was outside the copy. A copy's row
  /// names the original's files, so nothing else distinguishes this catalog from the original's.
  std::vector<io::RemapRule> noted_copies() const {
    std::vector<io::RemapRule> rules;
    if (reader_->columns_of("icekeel_copies").empty()) return rules;
    for (const auto& row :
         reader_->query("SELECT original, copy FROM icekeel_copies ORDER BY length(original) DESC"))
      rules.push_back({row[0], row[1]});
    return rules;
  }

  void check_follows_notes(const std::string& location) const {
    if (is_in_copy(path_, remaps_)) return;
    const std::vector<io::RemapRule> noted = noted_copies();
    const io::RemapRule* rule = rule_for(location, noted);
    if (rule == nullptr && !remaps_.empty()) refuse_as_original(path_);
    if (rule == nullptr || is_same_location(io::remap(location, remaps_), io::remap(location, noted))) return;
    throw Error(
        ErrorKind::usage, fmt::format("this catalog holds {} as its copy in {}", rule->from, rule->to),
        "To change the copy, pass --remap " + shell_quote(fmt::format("{}={}", rule->from, rule->to)));
  }

  std::string path_;
  std::shared_ptr<const SqlDatabase> reader_;
  std::vector<io::RemapRule> remaps_;
};

}  // namespace

std::shared_ptr<Catalog> open_sqlite_catalog(SqliteSettings settings, Storage storage) {
  const std::string& path = settings.path;
  const auto reader = std::make_shared<const SqliteDatabase>(path, SqliteMode::read);
  const auto guard = std::make_shared<const SqliteGuard>(path, reader, storage.remaps);
  if (settings.warehouse.empty()) settings.warehouse = std::filesystem::absolute(path).parent_path().string();
  return open_sql_catalog(
      {reader, [path] { return std::make_unique<SqliteDatabase>(path, SqliteMode::write); }},
      std::move(settings.name),
      {.warehouse = std::move(settings.warehouse),
       .storage = std::move(storage),
       .is_dry_run = settings.is_dry_run,
       .local_guard = guard});
}

void create_sqlite_catalog(const SqliteSettings& settings, const Storage& storage) {
  if (is_in_original(settings.path, storage.remaps)) refuse_as_original(settings.path);
  refuse_if_dry_run(settings.is_dry_run);
  std::filesystem::create_directories(std::filesystem::absolute(settings.path).parent_path());
  const SqliteDatabase database(settings.path, SqliteMode::create);
  database.begin();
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

}  // namespace icekeel::catalog
