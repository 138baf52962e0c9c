#pragma once

// The one list of the folders that a table writes to. Writers choose from it and the guards on deletion
// check against it, so the two cannot drift apart.

#include <array>
#include <string>
#include <vector>

#include "format/metadata.h"
#include "format/table_properties.h"

namespace icekeel::catalog {

/// The properties that send a writer to other folders than the table's own. All but `metadata_path` are for
/// data files, and of those the first that is set wins.
constexpr std::array folder_properties = {&table_property::data_path, &table_property::metadata_path,
                                          &table_property::object_storage_path,
                                          &table_property::folder_storage_path};

/// The folders that those properties name.
std::vector<std::string> configured_folders(const TableMetadata& table);

/// Where new data files and delete files go.
std::string data_folder(const TableMetadata& table);
/// Where new metadata files, manifest lists and manifests go.
std::string metadata_folder(const TableMetadata& table);
/// The metadata folder when no property overrides it.
std::string default_metadata_folder(const TableMetadata& table);

/// The configured folders, and `data` and `metadata` under the location. It always includes `data_folder` and
/// `metadata_folder`.
std::vector<std::string> content_folders(const TableMetadata& table);

}  // namespace icekeel::catalog
