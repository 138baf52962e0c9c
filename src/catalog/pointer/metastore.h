#pragma once

// Private to this layer: the conventions that Glue took over from the Hive Metastore.

#include <functional>
#include <string>
#include <string_view>

#include "catalog/open.h"
#include "catalog/pointer/pointers.h"

namespace icekeel::catalog {

constexpr const char* pointer_parameter = "metadata_location";
constexpr const char* previous_pointer_parameter = "previous_metadata_location";
constexpr const char* marker_parameter = "table_type";

/// `table_type` is the metastore's own, such as "EXTERNAL_TABLE" or "VIRTUAL_VIEW".
CatalogEntry metastore_entry(TableId id, std::string_view table_type, const Properties& parameters);

/// Calls `list_one` for several databases at once.
CatalogContents list_databases(const std::vector<std::string>& databases,
                               const std::function<CatalogContents(const std::string&)>& list_one);

/// Whether `id` has one namespace level and no capital letter. The server lowercases names, so with capitals
/// one table would have two names.
bool is_metastore_name(const TableId& id);
/// `service` is such as "Glue".
void check_metastore_name(const TableId& id, std::string_view service);

/// Returns `own` if it is set, or else WAREHOUSE/DATABASE.db, or empty if there is no warehouse either.
std::string database_location(const TableId& id, const std::string& own, const std::string& warehouse);

/// The nearest type that Hive has. It is only for display: engines read the schema from the metadata file.
std::string hive_type(const Type& type, std::string_view zoned_timestamp = "timestamp");

/// Returns `text` on one line, cut to at most 255 characters.
std::string metastore_comment(std::string_view text);

/// A catalog whose warehouse and storage are set by `properties`.
std::shared_ptr<Catalog> open_metastore_catalog(std::unique_ptr<const Pointers> pointers, std::string name,
                                                Properties properties, const Access& access);

}  // namespace icekeel::catalog
