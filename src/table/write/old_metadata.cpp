#include "table/write/old_metadata.h"

#include <algorithm>

#include "base/text.h"
#include "catalog/table_folder.h"
#include "format/table_properties.h"
#include "io/location.h"
#include "table/folders.h"
#include "table/ownership/ownership.h"

namespace icekeel::table {

void delete_side_file(const io::Store& store, const std::string& location, const Resources& resources) {
  const auto file = store.stat(location);
  if (!file) return;
  store.remove(location);
  if (!resources.receipt) return;
  ++resources.receipt->side_files_deleted;
  resources.receipt->side_bytes_freed += file->size_bytes;
}

void delete_old_metadata(const Table& committed, const std::vector<MetadataLogEntry>& earlier_log,
                         const Resources& resources) {
  const TableMetadata& table = committed.metadata;
  if (!table_property::delete_after_commit.read(table.properties) ||
      committed.operations->traits.keeps_metadata_files)
    return;
  std::vector<std::string> old;
  for (const MetadataLogEntry& entry : earlier_log) {
    const bool is_own = catalog::is_metadata_name(io::base_name(entry.file)) &&
                        io::strip_folder(entry.file, catalog::metadata_folder(table));
    if (is_own && entry.file != committed.metadata_location &&
        !std::ranges::contains(table.metadata_log, entry.file, &MetadataLogEntry::file))
      old.push_back(entry.file);
  }
  try {
    // Another catalog's current version may be among them.
    if (old.empty() || !examine_ownership(committed).others.empty()) return;
    // Writers of path-based tables rely on old versions being deleted oldest first.
    if (const auto first = catalog::path_version(io::base_name(old.front()))) {
      const std::string name =
          replace_all(io::base_name(old.front()), std::to_string(*first), std::to_string(*first - 1));
      if (committed.store->stat(io::child_of(io::parent_of(old.front()), name))) return;
    }
    for (const std::string& location : old) {
      if (!committed.store->is_remote(location))
        delete_side_file(*committed.store, checksum_location(location), resources);
      delete_side_file(*committed.store, location, resources);
    }
  } catch (const std::exception& error) {
    resources.events.trace(fmt::format("old metadata files stay until an expiry: {}", error.what()));
  }
}

}  // namespace icekeel::table
