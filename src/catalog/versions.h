#pragma once

// Private to this layer: making metadata files, for the catalogs that leave that to their clients.

#include <optional>
#include <string>

#include "catalog/catalog.h"

namespace icekeel::catalog {

/// A version that is not stored yet. It has been parsed back, so what we write, we can load.
struct NewVersion {
  std::string bytes;
  /// Its location is the caller's to choose.
  MetadataFile file;

  /// ".metadata.json" or ".gz.metadata.json".
  std::string_view suffix() const;
};

NewVersion first_version(const NewTable& table);

/// Applies `change` to its base file, which the log then names as `logged_location`. Nothing, with the
/// reason in `conflict`, if a requirement is not met.
///
/// The base's properties choose the compression, so that racing writers agree on the next file's name.
struct NextVersion {
  std::optional<NewVersion> version;
  std::string conflict;
  TableMetadata base;
};
NextVersion next_version(const io::Store& store, const TableChange& change, std::string_view logged_location);

constexpr std::string_view lost_the_race = "another writer committed first";

/// Throws if `location` holds anything, or lies inside a table other than at `root`: cleaning up would then
/// delete files that are not the table's.
void check_location_is_free(const io::Store& store, const std::string& location, std::string_view root,
                            EmptyFolder empty_folder);

}  // namespace icekeel::catalog
