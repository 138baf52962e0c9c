#pragma once

#include <string>

#include "format/manifest/manifest_entry.h"

namespace icekeel::replica {

/// Maps a table's file paths to their paths in its replica. Two different paths never map to the same one,
/// even if they name the same file, since a position delete applies only to the exact path that it holds.
struct ReplicaPaths {
  std::string source;
  std::string replica;

  /// `kind` is "data" or "metadata": the folder for a file that is outside the source's location.
  std::string of(std::string_view path, std::string_view kind = "data") const;
  /// Maps the entry's own path, and the paths of the data files that it references.
  ContentFile of(ContentFile file) const;
};

}  // namespace icekeel::replica
