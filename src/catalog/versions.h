#pragma once

// Private to this layer: making metadata files, for the catalogs that leave that to their clients.

#include <optional>
#include <string>

#include "catalog/catalog.h"

namespace icekeel::catalog {

/// A metadata file that is not stored yet. Its bytes have been parsed back, which shows that we can load what
/// we write.
struct NewVersion {
  std::string bytes;
  /// The caller chooses the location.
  MetadataFile file;

  /// ".metadata.json" or ".gz.metadata.json".
  std::string_view suffix() const;
};

NewVersion first_version(const NewTable& table);

/// The result of `next_version`, which applies `change` to its base file and records that file in the
/// metadata log as `logged_location`. If a requirement is not met, `version` is empty and `conflict` gives
/// the reason.
///
/// The base's properties choose the compression, so that racing writers agree on the next file's name.
struct NextVersion {
  std::optional<NewVersion> version;
  std::string conflict;
  TableMetadata base;
};
NextVersion next_version(const io::Store& store, const TableChange& change, std::string_view logged_location);

constexpr std::string_view lost_the_race = "another writer committed first";

/// Throws if `location` holds anything, or is inside a table other than one at `root`. Orphan removal would
/// then delete files that are not the table's.
void check_location_is_free(const io::Store& store, const std::string& location, std::string_view root,
                            EmptyFolder empty_folder);

}  // namespace icekeel::catalog
