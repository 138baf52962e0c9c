#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "format/manifest/manifest_writer.h"
#include "table/write/new_files.h"

namespace icekeel::table {

/// Writes entries of one spec and one kind of content to as many manifests as
/// `commit.manifest.target-size-bytes` calls for. Its arguments must outlive it.
class ManifestSeries {
 public:
  /// `target_bytes` stands in for that property.
  ManifestSeries(const TableMetadata& table, const PartitionSpec& spec, ManifestContent content,
                 NewFiles& files, std::optional<std::int64_t> target_bytes = {});

  void add(const EntryOrigin& origin, const ContentFile& file);
  /// Their rows, which lack what depends on the snapshot: see `ManifestWriter::Written`.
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
