#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/error.h"
#include "base/parallel.h"
#include "catalog/open.h"

namespace icekeel::table {

/// A table's name: either its identifier in a catalog, or a path that needs no catalog.
struct TableName {
  /// Absent for a table that was named by its path.
  std::optional<std::string> catalog;
  /// For a path, a guess from its last two folders.
  catalog::TableId id;
  /// "db.table", or the path as it was typed.
  std::string text;
  /// The `--catalog` value that reaches the table, if a whole catalog was given in place of a table.
  std::string catalog_argument;

  auto operator<=>(const TableName&) const = default;
};

/// A table that has been found but not yet read.
struct TableSource {
  TableName name;
  /// Null for a path, and for a name that could not be looked up.
  std::shared_ptr<const catalog::Catalog> catalog;
  /// Why the lookup failed. Loading throws this error, so that one bad name does not stop the other tables.
  std::optional<Error> failure;
};

/// Why an operation on many tables failed for one of them.
struct TableFailure {
  TableName table;
  Error error;
};

/// One version of a table, with the store for its files. It is immutable, so threads may share it.
struct Table {
  TableName name;
  std::string metadata_location;
  std::int64_t metadata_bytes = 0;
  TableMetadata metadata;
  std::shared_ptr<const io::Store> store;
  /// If the table was named by a metadata file that is not the newest in its folder, the name of the newest.
  std::string superseded_by;
  /// Reloads and commits the table. Null if the table was named by a metadata file.
  std::shared_ptr<const catalog::TableOperations> operations;

  /// The branch that repairs read and commit to. `reload` and `at_version` keep it.
  std::string branch{main_branch};

  /// The head of `branch`; null if that is `main` and the table has no snapshot. Throws if there is no such
  /// branch.
  const Snapshot* head() const;
  /// False where a server writes the metadata files.
  bool is_written_by_clients() const { return !operations || !operations->traits.keeps_metadata_files; }
};

Table load_table(const TableSource& source, const catalog::Access& access);

/// Another version of the same table.
Table at_version(const Table& table, catalog::MetadataFile file);
/// Loads the table's current version. A table that was named by a metadata file is returned unchanged.
Table reload(const Table& table);

/// For a loop that makes a small request or two of the table's store for each item: `workers`, or far more
/// threads if the store is remote.
Workers& request_workers(const Table& table, Workers& workers);

/// If a file of the name `recorded` lies beside the table's metadata file, a sentence with the `--remap`
/// that would find it. Otherwise empty.
std::string remap_advice(const Table& table, std::string_view recorded);

}  // namespace icekeel::table
