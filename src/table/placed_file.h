#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "format/manifest/manifest_entry.h"

namespace icekeel::table {

/// A data file, delete file or deletion vector, with its spec id, sequence number and snapshot.
struct PlacedFile {
  ContentFile file;
  int spec_id = 0;
  /// The data sequence number. A new file without one takes that of its commit.
  std::optional<std::int64_t> sequence_number;
  /// The snapshot that added it; absent for a new file.
  std::optional<std::int64_t> snapshot_id;
  /// The manifest in which it was found, which may since have been rewritten; empty for a new file.
  std::shared_ptr<const std::string> manifest;
};

}  // namespace icekeel::table
