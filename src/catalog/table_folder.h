#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "base/events.h"
#include "catalog/catalog.h"

namespace icekeel::catalog {

constexpr std::array<std::string_view, 3> metadata_suffixes = {".gz.metadata.json", ".metadata.json.gz",
                                                               ".metadata.json"};

/// Whether `name` is the name of a metadata file, plain or with either gzip suffix.
bool is_metadata_name(std::string_view name);

/// Returns 12 for "v12.metadata.json".
std::optional<std::int64_t> path_version(std::string_view name);
/// Like `path_version`, but also accepts "00012-<uuid>.metadata.json".
std::optional<std::int64_t> any_version(std::string_view name);
/// Whether a catalog has committed a version to this folder of metadata files.
bool has_catalog_versions(const io::Store& store, std::string_view metadata_folder);

/// What `version-hint.text` says in a folder of metadata files. Empty if it cannot be read.
std::string read_hint(const io::Store& store, std::string_view folder);

/// Whether `folder` is a table's folder, or that folder's `metadata`.
bool is_table_folder(const io::Store& store, std::string_view folder);

/// Loads the newest version of the table in `folder`, without a catalog.
///
/// `version-hint.text` may be missing, corrupt or stale, so the listing decides. If the newest file cannot be
/// read, that is an error, because falling back to an older file would present old rows as current.
MetadataFile load_table_folder(const io::Store& store, std::string_view folder, const Events& events);

}  // namespace icekeel::catalog
