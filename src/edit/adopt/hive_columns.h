#pragma once

// Matching the columns of a Hive table's files to those of an Iceberg table, as Hive would read them.

#include "catalog/hive_table.h"
#include "edit/create.h"
#include "edit/load/destination.h"
#include "input/sources.h"

namespace icekeel::edit {

/// The format and columns that some files share.
struct StoredSchema {
  /// As a manifest names it.
  std::string format;
  std::vector<Field> columns;
  /// One of the files, for messages.
  std::string example;
};

/// The schemas of a list of files.
struct StoredSchemas {
  std::vector<StoredSchema> distinct;
  /// For each file, an index into `distinct`.
  std::vector<std::size_t> of_file;
};

StoredSchemas read_stored_schemas(const std::vector<input::InputSource>& sources, const Resources& resources);

/// Adds the Hive table's columns and partitioning to `definition`. A timestamp has a zone if the files store
/// one.
void define_like(const catalog::HiveTable& hive, const StoredSchemas& schemas, TableDefinition& definition);

/// Adds the names under which the files store each column to the destination's name mapping. Returns, for
/// each schema, the table's columns that it has. Throws if any engine could misread one.
std::vector<std::vector<Field>> map_hive_columns(Destination& destination, const catalog::HiveTable& hive,
                                                 const StoredSchemas& schemas);

/// Reads each file for its exact statistics, and leaves out those without rows. `held` is from
/// `map_hive_columns`.
std::vector<table::PlacedFile> measure_hive_files(const table::Table& table,
                                                  const std::vector<input::InputSource>& sources,
                                                  const StoredSchemas& schemas,
                                                  const std::vector<std::vector<Field>>& held,
                                                  std::span<const io::RemapRule> remaps,
                                                  const Resources& resources);

}  // namespace icekeel::edit
