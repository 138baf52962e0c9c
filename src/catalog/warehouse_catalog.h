#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "catalog/catalog.h"

namespace icekeel::catalog {

/// What to do when the warehouse folder does not exist.
enum class IfMissing : std::uint8_t { fail, create };

/// A folder of tables with no database, as Java's Hadoop catalog keeps them: the folders that lead to a
/// table are its namespace. Hive's `.db` is left off a namespace's name.
///
/// The folders are found through `folder_store`; the files that tables name, through `storage`. With
/// `IfMissing::create`, a folder in an object store may be missing, since its first table is what makes it.
std::shared_ptr<Catalog> open_warehouse_catalog(std::string name, std::string folder,
                                                std::shared_ptr<const io::Store> folder_store,
                                                Storage storage, IfMissing if_missing);

}  // namespace icekeel::catalog
