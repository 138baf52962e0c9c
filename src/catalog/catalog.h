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

/// One version of a table.
struct MetadataFile {
  std::string location;
  /// As stored, so perhaps compressed.
  std::int64_t size_bytes = 0;
  TableMetadata metadata;
  /// Null unless the catalog lends credentials or settings for this table's files.
  std::shared_ptr<const io::Store> store;
};

MetadataFile read_metadata_file(const io::Store& store, std::string location);

/// How the files that tables name are reached.
struct Storage {
  /// It applies `remaps` itself.
  std::shared_ptr<const io::Store> store;
  std::vector<io::RemapRule> remaps;
  Events events;
};

enum class CommitStatus : std::uint8_t {
  accepted,
  /// The table has moved on, and nothing changed.
  conflict,
  unknown,
};

struct CommitReply {
  CommitStatus status = CommitStatus::unknown;
  /// Unless it was accepted.
  std::string reason;
  /// The new version, if it was.
  MetadataFile file;
};

/// Repairs that a service makes to a table by itself, and that ours would compete with.
struct ManagedMaintenance {
  /// Such as "a Glue optimizer". Empty if there is none.
  std::string manager;
  bool compacts = false;
  bool expires = false;
  bool removes_orphans = false;
};

struct CatalogTraits {
  /// Tells this catalog from others, and holds no secret. Empty where a table is just its folder.
  std::string identity;
  /// Nessie serves one snapshot of a table whose other branches share its files.
  bool is_nessie = false;
  /// The server writes the metadata files, and deletes the old ones.
  bool keeps_metadata_files = false;
};

/// Says which version of a table is current, and replaces it. Safe to call from many threads.
class TableOperations {
 public:
  virtual ~TableOperations() = default;

  virtual MetadataFile load_table(const TableId& id) const = 0;
  /// Throws if no commit on top of this version could succeed, or be safe.
  virtual void check_can_commit(const std::string& metadata_location,
                                const TableMetadata& metadata) const = 0;
  /// One attempt, never repeated. It throws only when it is certain that the table did not change.
  virtual CommitReply commit(const TableId& id, const TableChange& change) const = 0;
  /// It may cost a request. One that fails is a warning, and counts as no upkeep.
  virtual ManagedMaintenance managed_maintenance(const TableId& /*id*/,
                                                 const TableMetadata& /*metadata*/) const {
    return {};
  }

  /// Set once, as the catalog is opened.
  CatalogTraits traits;
};

/// What `list_tables` had to leave out.
struct Unlisted {
  /// Tables that are not Iceberg's, each with what it is, such as "Hive table" or "view".
  std::vector<std::pair<TableId, std::string>> foreign_tables;
  /// Namespaces that refused to be listed.
  std::vector<std::pair<std::string, Error>> closed_namespaces;
};

/// Of a new table's own folder. It may never lie inside another table's.
enum class EmptyFolder : std::uint8_t { required, waived };

enum class NameChange : std::uint8_t { register_table, rename, drop };

/// Knows which tables exist, and keeps them. No method deletes a table's files.
class Catalog : public TableOperations {
 public:
  virtual std::string name() const = 0;
  /// Levels joined by dots, sorted; empty namespaces too.
  virtual std::vector<std::string> list_namespaces() const = 0;
  /// In every namespace, sorted. Views are left out.
  virtual std::vector<TableId> list_tables() const = 0;
  virtual Unlisted unlisted() const { return {}; }
  /// Whether each call waits on a network.
  virtual bool is_remote() const { return false; }
  /// Also true if the catalog will not say, so that loading the table reports why.
  virtual bool has_table(const TableId& id) const = 0;
  /// The table's current metadata file, which need not be readable.
  virtual std::string metadata_location(const TableId& id) const = 0;
  /// Where the files that its tables name are read from.
  virtual std::shared_ptr<const io::Store> store() const = 0;

  /// The location to record for a new table: `wanted`, as it was typed, or the default if that is empty.
  /// Changes nothing, and throws if the table could not be created there.
  virtual std::string place_table(const TableId& id, const std::string& wanted,
                                  EmptyFolder empty_folder) const = 0;
  /// At a location from `place_table`. Its namespace is made if need be.
  virtual MetadataFile create_table(const TableId& id, const NewTable& table) const = 0;

  /// Throws if the method of that name would refuse any table.
  virtual void check_can(NameChange change) const = 0;
  /// Gives a name to a metadata file. With `replaced`, the name must now stand for that file; without, for
  /// none.
  virtual void register_table(const TableId& id, const std::string& metadata_location,
                              const std::optional<std::string>& replaced) const = 0;
  virtual void rename_table(const TableId& from, const TableId& to) const = 0;
  /// Returns the metadata file that was current.
  virtual std::string drop_table(const TableId& id) const = 0;
};

/// The error for a table that `catalog` lacks, with the nearest name that it has.
[[noreturn]] void throw_no_such_table(const Catalog& catalog, std::string_view table);
[[noreturn]] void throw_name_taken(const Catalog& catalog, const TableId& id);

/// Throws unless `id` has a namespace, and other engines could spell it.
void check_new_name(const TableId& id);

}  // namespace icekeel::catalog
