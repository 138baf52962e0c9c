#pragma once

#include <cstdint>
#include <string_view>

#include "format/avro/reader.h"
#include "format/manifest/manifest_entry.h"

namespace icekeel::inline format {

/// Whether to decode the `FileDetails` of manifest entries.
enum class Details : std::uint8_t { skip, read };

/// A reader of manifests of any format version, which follows the file's own Avro schema. The file's bytes
/// and the spec must outlive the reader. Entries are returned as stored, before any inheritance.
class ManifestReader {
 public:
  /// `spec` comes from the table's metadata: the copy in a manifest's header is often absent or wrong.
  ManifestReader(std::string_view file, const PartitionSpec& spec, Details details);

  /// Returns the next entry, or null at the end. The same object is reused, so that reading does not
  /// allocate.
  ManifestEntry* next();

 private:
  void read_origin();
  void read_file();
  void read_details();

  const PartitionSpec& spec_;
  Details details_;
  avro::Reader row_;
  ManifestEntry entry_;
  std::int64_t entries_read_ = 0;
};

}  // namespace icekeel::inline format
