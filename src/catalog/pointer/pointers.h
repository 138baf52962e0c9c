#pragma once

// Private to this layer. Most catalogs only keep, under each name, the location of a metadata file, and leave
// the files to their clients. Such a kind implements `Pointers`, and `open_pointer_catalog` does the rest.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "catalog/catalog.h"
#include "catalog/hive_table.h"

namespace icekeel::catalog {

/// A failure after which a change may or may not have been made.
class UncertainError : public Error {
 public:
  explicit UncertainError(std::string cause)
      : Error(ErrorKind::io, std::move(cause),
              "The change may have been made: look before running this again.") {}
};

/// The `foreign_kind` of a table in Hive's own format.
constexpr std::string_view hive_kind = "Hive table";

/// A catalog's entry for one table name.
struct CatalogEntry {
  TableId id;
  /// Empty if the catalog has lost it.
  std::string metadata_location;
  /// Such as "view". Empty for an Iceberg table.
  std::string foreign_kind;
  /// The next step to suggest if storage denies access to the table's files, where the catalog knows a likely
  /// reason.
  std::string advice_if_denied;
};

/// The result of listing a catalog. Neither list is sorted.
struct CatalogContents {
  std::vector<CatalogEntry> entries;
  std::vector<std::pair<std::string, Error>> denied_namespaces;
};

/// A compare-and-swap of a table's metadata pointer.
struct PointerSwap {
  const std::string& from;
  /// The metadata in `from`. Null if that file cannot be read, which is one reason to replace it.
  const TableMetadata* base;
  const MetadataFile& to;

  bool changes_schema() const;
};

/// The protocol by which one kind of catalog reads and swaps metadata pointers. Thread-safe.
///
/// A change is sent once. On failure it throws `UncertainError`, unless it is certain that nothing changed.
class Pointers {
 public:
  virtual ~Pointers() = default;

  /// In any order.
  virtual std::vector<std::string> list_namespaces() const = 0;
  virtual CatalogContents list() const = 0;
  /// Returns the current entry, never a cached one.
  virtual std::optional<CatalogEntry> find(const TableId& id) const = 0;
  virtual ManagedMaintenance managed_maintenance(const TableId& /*id*/,
                                                 const TableMetadata& /*metadata*/) const {
    return {};
  }

  /// Nothing if this kind of catalog has no Hive tables. `find` has shown that `id` is one.
  virtual std::optional<HiveTable> hive_table(const TableId& /*id*/) const { return std::nullopt; }
  /// As in `TableOperations`.
  virtual std::string probe_commit(const TableId& id) const = 0;

  /// Throws if this kind of catalog cannot store the name exactly.
  virtual void check_name(const TableId& /*id*/) const {}
  /// Where the namespace of `id` keeps its tables: its own location, or else a folder of `warehouse`. Empty
  /// if it has none and `warehouse` is empty.
  virtual std::string namespace_location(const TableId& id, const std::string& warehouse) const = 0;

  /// Returns false if the name no longer points to `change.from`. Only one of two concurrent writers can
  /// succeed.
  virtual bool repoint(const TableId& id, const PointerSwap& change) const = 0;
  /// False if the name is taken. The namespace is made if need be.
  virtual bool insert(const TableId& id, const MetadataFile& file) const = 0;
  /// Returns false if `from` does not exist, or `to` already does. No concurrent commit is lost.
  virtual bool rename(const TableId& from, const TableId& to) const = 0;
  /// The location that was current; nothing if there is no such table.
  virtual std::optional<std::string> remove(const TableId& id) const = 0;
};

/// A guard that stops a run with `--remap` from changing the original's catalog, which would then name files
/// that only the copy has. Each check throws to refuse.
class CopyGuard {
 public:
  virtual ~CopyGuard() = default;

  /// For the table whose metadata file is at `location`.
  virtual void check_may_change(const std::string& location) const = 0;
  virtual void check_may_change_names() const = 0;
  /// Called before a name is given to a table that lies at `location`.
  virtual void note_table(const std::string& /*location*/) const {}
};

/// The settings of a catalog that stores metadata pointers.
struct PointerSettings {
  std::string name;
  /// Where new tables go. May be empty.
  std::string warehouse;
  Storage storage;
  bool is_dry_run = false;
  /// Null for a catalog on a server, which takes no change at all under `--remap`.
  std::shared_ptr<const CopyGuard> local_guard;
};

std::shared_ptr<Catalog> open_pointer_catalog(std::unique_ptr<const Pointers> pointers,
                                              PointerSettings settings);

void refuse_if_dry_run(bool is_dry_run);

/// Escapes `name` for use as one folder of a location.
std::string folder_name(std::string name);

}  // namespace icekeel::catalog
