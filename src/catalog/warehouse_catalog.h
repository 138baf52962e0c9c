#pragma once

#include <memory>
#include <string>

#include "catalog/catalog.h"

namespace icekeel {

/// A folder of tables with no database, as Java's Hadoop catalog keeps them: the folders that lead to a
/// table are its namespace. Hive's `.db` is left off a namespace's name.
///
/// The folders are found through `folder_store`; the files that tables name, through `storage`.
std::shared_ptr<Catalog> open_warehouse_catalog(std::string name, std::string folder,
                                                std::shared_ptr<const Store> folder_store, Storage storage);

}  // namespace icekeel
