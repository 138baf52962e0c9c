#pragma once

#include <string>

#include "format/manifest/manifest_entry.h"

namespace icekeel::replica {

/// Where each of a table's files lies in its replica. Two paths never share a place, even if they spell one
/// file, since a position delete applies only to the very path that it names.
struct ReplicaPaths {
  std::string source;
  std::string replica;

  /// `kind` is "data" or "metadata": where it goes if it is not under the source's location.
  std::string of(std::string_view path, std::string_view kind = "data") const;
  /// The entry with its own path, and those of the files that it refers to, replaced.
  ContentFile of(ContentFile file) const;
};

}  // namespace icekeel::replica
