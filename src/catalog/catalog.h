#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/events.h"
#include "format/table_change.h"
#include "io/remap.h"
#include "io/store.h"

namespace icekeel::catalog {

struct HiveTable;

/// A table identifier: a namespace and a name.
struct TableId {
  /// The levels of the namespace, outermost first.
  std::vector<std::string> ns;
  std::string name;

  auto operator<=>(const TableId&) const = default;
};

/// "db.table".
std::string to_string(const TableId& id);
/// Splits at every dot. A name that holds a dot is found by listing the catalog instead.
TableId parse_table_id(std::string_view text);

/// One version of a table: a metadata file and its parsed contents.
struct MetadataFile {
  std::string location;
  /// The stored size, which may be compressed.
  std::int64_t size_bytes = 0;
  TableMetadata metadata;
  /// Null unless the catalog vends credentials or settings for this table's files.
  std::shared_ptr<const io::Store> store;
};

MetadataFile read_metadata_file(const io::Store& store, std::string location);

/// The store and remap rules through which a catalog reaches its tables' files.
struct Storage {
  /// The store applies `remaps` itself.
  std::shared_ptr<const io::Store> store;
  std::vector<io::RemapRule> remaps;
  Events events;
};

/// The catalog's answer to one commit attempt.
enum class CommitStatus : std::uint8_t {
  accepted,
  /// Another commit got there first, and this one changed nothing.
  conflict,
  unknown,
};

/// The result of one commit attempt.
struct CommitReply {
  CommitStatus status = CommitStatus::unknown;
  /// Why the commit was not accepted.
  std::string reason;
  /// The new version, if the commit was accepted.
  MetadataFile file;
};

/// Maintenance that a managed service runs on a table, and that ours would compete with.
struct ManagedMaintenance {
  /// Such as "a Glue optimizer". Empty if there is none.
  std::string manager;
  bool compacts = false;
  bool expires = false;
  bool removes_orphans = false;
};

/// Facts about a catalog that affect which maintenance is safe.
struct CatalogTraits {
  /// Distinguishes this catalog from others, and holds no secret. Empty for path-based tables.
  std::string identity;
  /// Nessie serves one snapshot of a table whose other branches share its files.
  bool is_nessie = false;
  /// The server writes the metadata files, and deletes the old ones.
  bool keeps_metadata_files = false;
};

/// The interface that loads a table's current version and commits a new one, like Java's `TableOperations`.
/// Thread-safe.
class TableOperations {
 public:
  virtual ~TableOperations() = default;

  virtual MetadataFile load_table(const TableId& id) const = 0;
  /// Throws if no commit on top of this version could succeed, or be safe.
  virtual void check_can_commit(const std::string& metadata_location,
                                const TableMetadata& metadata) const = 0;
  /// Makes one attempt, and never retries. Throws only when the table has certainly not changed.
  virtual CommitReply commit(const TableId& id, const TableChange& change) const = 0;
  /// Throws unless the caller may commit to the table, and changes nothing. Returns what the probe could not
  /// establish, as a clause; usually nothing.
  virtual std::string probe_commit(const TableId& id) const = 0;
  /// This may cost a request. A failed request is a warning, and counts as no managed maintenance.
  virtual ManagedMaintenance managed_maintenance(const TableId& /*id*/,
                                                 const TableMetadata& /*metadata*/) const {
    return {};
  }

  /// Set once, as the catalog is opened.
  CatalogTraits traits;
};

/// The tables and namespaces that `list_tables` had to leave out.
struct Unlisted {
  /// Non-Iceberg tables, each with its kind, such as "Hive table" or "view".
  std::vector<std::pair<TableId, std::string>> foreign_tables;
  /// Namespaces that the caller is not allowed to list.
  std::vector<std::pair<std::string, Error>> denied_namespaces;
};

/// Whether a new table's folder must be empty. In either case, the folder may not be inside another table's.
enum class EmptyFolder : std::uint8_t { required, waived };

/// A catalog operation that changes table names.
enum class NameChange : std::uint8_t { register_table, rename, drop };

/// A catalog, which lists, creates, registers, renames and drops tables. No method deletes a table's files.
class Catalog : public TableOperations {
 public:
  virtual std::string name() const = 0;
  /// Returns the namespaces, including empty ones, sorted and with their levels joined by dots.
  virtual std::vector<std::string> list_namespaces() const = 0;
  /// Returns the tables of every namespace, sorted. Views are left out.
  virtual std::vector<TableId> list_tables() const = 0;
  virtual Unlisted unlisted() const { return {}; }
  /// Whether each call waits on a network.
  virtual bool is_remote() const { return false; }
  /// Also returns true if the catalog refuses to answer, so that loading the table reports why.
  virtual bool has_table(const TableId& id) const = 0;
  /// The table's current metadata file, which need not be readable.
  virtual std::string metadata_location(const TableId& id) const = 0;
  /// The definition and partitions of a Hive table. Throws if `id` is anything else.
  virtual HiveTable hive_table(const TableId& id) const;
  /// The store from which the tables' files are read.
  virtual std::shared_ptr<const io::Store> store() const = 0;

  /// The location to record for a new table: `wanted`, as it was typed, or the default if that is empty.
  /// Changes nothing, and throws if the table could not be created there.
  virtual std::string choose_table_location(const TableId& id, const std::string& wanted,
                                            EmptyFolder empty_folder) const = 0;
  /// The table's location must come from `choose_table_location`. The namespace is created if necessary.
  virtual MetadataFile create_table(const TableId& id, const NewTable& table) const = 0;

  /// Throws if this catalog cannot make this kind of change to any table.
  virtual void check_can(NameChange change) const = 0;
  /// Registers a metadata file under `id`. With `replaced`, the name must currently point to that file.
  /// Without it, the name must not exist.
  virtual void register_table(const TableId& id, const std::string& metadata_location,
                              const std::optional<std::string>& replaced) const = 0;
  virtual void rename_table(const TableId& from, const TableId& to) const = 0;
  /// Returns the metadata file that was current.
  virtual std::string drop_table(const TableId& id) const = 0;
};

/// Throws the error for a table that `catalog` lacks, suggesting the nearest name.
[[noreturn]] void throw_no_such_table(const Catalog& catalog, std::string_view table);
[[noreturn]] void throw_name_taken(const Catalog& catalog, const TableId& id);

/// Throws unless `id` has a namespace, and is a name that other engines can refer to.
void check_new_name(const TableId& id);

}  // namespace icekeel::catalog
