#pragma once

#include <string_view>

#include "base/events.h"
#include "catalog/catalog.h"

namespace icekeel {

/// Whether `name` is that of a metadata file, plain or in either of the gzip spellings.
bool is_metadata_name(std::string_view name);

/// Whether `folder` is a table's folder, or that folder's `metadata`.
bool is_table_folder(const Store& store, std::string_view folder);

/// The newest version of the table in `folder`, found without a catalog.
///
/// `version-hint.text` may be missing, garbled or behind, so the listing decides. A newest file that cannot
/// be read is an error: an older one would pass off old rows as current.
MetadataFile load_table_folder(const Store& store, std::string_view folder, const Events& events);

}  // namespace icekeel
