#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "format/manifest/manifest_writer.h"
#include "table/write/new_files.h"

namespace icekeel::table {

/// A rolling manifest writer for one spec and one kind of content, which starts a new manifest at
/// `commit.manifest.target-size-bytes`. The constructor's arguments must outlive it.
class ManifestSeries {
 public:
  /// `target_bytes` overrides that property.
  ManifestSeries(const TableMetadata& table, const PartitionSpec& spec, ManifestContent content,
                 NewFiles& files, std::optional<std::int64_t> target_bytes = {});

  void add(const EntryOrigin& origin, const ContentFile& file);
  /// Returns the manifest list entries, without the fields that depend on the snapshot. See
  /// `ManifestWriter::Written`.
  std::vector<ManifestFile> finish();

 private:
  void close_manifest();

  const TableMetadata& table_;
  const PartitionSpec& spec_;
  ManifestContent content_;
  NewFiles& files_;
  std::int64_t target_bytes_;
  std::string name_;
  std::optional<ManifestWriter> open_;
  std::vector<ManifestFile> written_;
};

}  // namespace icekeel::table
