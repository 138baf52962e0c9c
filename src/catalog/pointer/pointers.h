#pragma once

// Private to this layer. Most catalogs only keep, under each name, the location of a metadata file, and leave
// the files to their clients. Such a kind implements `Pointers`, and `open_pointer_catalog` does the rest.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "catalog/catalog.h"

namespace icekeel::catalog {

/// A failure after which a change may or may not have been made.
class UncertainError : public Error {
 public:
  explicit UncertainError(std::string cause)
      : Error(ErrorKind::io, std::move(cause),
              "The change may have been made: look before running this again.") {}
};

/// What a catalog holds under one name.
struct CatalogEntry {
  TableId id;
  /// Empty if the catalog has lost it.
  std::string metadata_location;
  /// Such as "view". Empty for an Iceberg table.
  std::string foreign_kind;
  /// The next step if storage refuses the table's files, where the catalog knows why it might.
  std::string advice_if_denied;
};

/// Neither list is in any order.
struct CatalogContents {
  std::vector<CatalogEntry> entries;
  std::vector<std::pair<std::string, Error>> closed_namespaces;
};

struct PointerSwap {
  const std::string& from;
  /// What `from` holds. Null if it cannot be read, which is one reason to replace it.
  const TableMetadata* base;
  const MetadataFile& to;

  bool changes_schema() const;
};

/// One catalog's protocol. Safe to call from many threads.
///
/// A change is sent once. It throws `UncertainError` unless it is certain that nothing changed.
class Pointers {
 public:
  virtual ~Pointers() = default;

  /// In any order.
  virtual std::vector<std::string> list_namespaces() const = 0;
  virtual CatalogContents list() const = 0;
  /// As it is now, never from a cache.
  virtual std::optional<CatalogEntry> find(const TableId& id) const = 0;
  virtual ManagedMaintenance managed_maintenance(const TableId& /*id*/,
                                                 const TableMetadata& /*metadata*/) const {
    return {};
  }

  /// Throws if this kind of catalog could not keep the name as it is spelled.
  virtual void check_name(const TableId& /*id*/) const {}
  /// Where the namespace of `id` keeps its tables: its own location, or else a folder of `warehouse`. Empty
  /// if it has none and `warehouse` is empty.
  virtual std::string namespace_location(const TableId& id, const std::string& warehouse) const = 0;

  /// False if the name no longer stands for `change.from`: of two writers, only one can find that it does.
  virtual bool repoint(const TableId& id, const PointerSwap& change) const = 0;
  /// False if the name is taken. The namespace is made if need be.
  virtual bool insert(const TableId& id, const MetadataFile& file) const = 0;
  /// False if `from` is no table, or `to` is taken. No commit that races with it is lost.
  virtual bool rename(const TableId& from, const TableId& to) const = 0;
  /// The location that was current; nothing if there is no such table.
  virtual std::optional<std::string> remove(const TableId& id) const = 0;
};

/// Keeps `--remap` from changing the original's catalog, which would then name files that only a copy has.
/// Each check throws to refuse.
class CopyGuard {
 public:
  virtual ~CopyGuard() = default;

  /// For the table whose metadata file is at `location`.
  virtual void check_may_change(const std::string& location) const = 0;
  virtual void check_may_change_names() const = 0;
  /// Called before a name is given to a table that lies at `location`.
  virtual void note_table(const std::string& /*location*/) const {}
};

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

/// `name` as a part of a location.
std::string folder_name(std::string name);

}  // namespace icekeel::catalog
