#pragma once

// Which files hold the rows of a Hive table.

#include "catalog/hive_table.h"
#include "input/sources.h"
#include "table/table.h"

namespace icekeel::edit {

/// What to do with the folders inside a partition. Athena reads their files, and by default Hive and Spark do
/// not.
enum class Subfolders : std::uint8_t { refuse, include, skip };

/// Throws if the table's files and partitions do not show its rows, as with Hive's transactional tables.
void check_adoptable(const catalog::HiveTable& hive);

/// Keeps the partitions that have these values in these columns.
void keep_partitions(catalog::HiveTable& hive, const Properties& values);

/// Each file has the values of its partition, as the metastore gives them. Throws for a Spark stream's files.
std::vector<input::InputSource> list_hive_files(const catalog::HiveTable& hive,
                                                const std::shared_ptr<const io::Store>& store,
                                                Subfolders subfolders);

/// The properties that `table` still lacks for `table::adopted_folders` to cover all the Hive table's
/// folders.
Properties adopted_folder_properties(const catalog::HiveTable& hive, const table::Table& table);

/// Throws if a table in these folders and the Hive table would take each other's files for their own.
void check_apart(const catalog::HiveTable& hive, const std::vector<std::string>& table_folders,
                 const io::Store& store);

}  // namespace icekeel::edit
