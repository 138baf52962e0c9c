#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "format/avro/writer.h"
#include "format/manifest/manifest_entry.h"
#include "format/metadata.h"

namespace icekeel::inline format {

/// Works out what a manifest list says of a manifest, from its entries.
class ManifestTally {
 public:
  explicit ManifestTally(const PartitionSpec& spec);

  void add(const EntryOrigin& origin, const ContentFile& file);
  /// The spec id, the counts and the partition summaries. `min_sequence_number` is the least that a live
  /// entry states, or the largest number if none states one.
  ManifestFile row() const;

 private:
  struct Range {
    Type type;
    bool has_null = false;
    bool has_nan = false;
    Value least;
    Value most;
  };

  ManifestFile counts_;
  std::vector<Range> ranges_;
};

/// Builds one manifest in memory, in the table's format version.
class ManifestWriter {
 public:
  ManifestWriter(const TableMetadata& table, const PartitionSpec& spec, ManifestContent content);

  /// What is absent from the origin of an ADDED entry is left to be inherited. Throws for an entry that
  /// this manifest cannot hold, or that would be read back as something else.
  void add(const EntryOrigin& origin, const ContentFile& file);
  std::int64_t size_bytes() const { return avro_.size_bytes(); }

  struct Written {
    std::string bytes;
    /// Its path, snapshot id and sequence number are the caller's to fill in.
    ManifestFile row;
  };
  Written finish();

 private:
  void check(const EntryOrigin& origin, const ContentFile& file) const;
  void put_partition(const ContentFile& file);
  void put_file(const ContentFile& file);

  int version_;
  ManifestContent content_;
  std::vector<Field> tuple_;
  avro::Writer avro_;
  ManifestTally tally_;
  std::string record_;
};

/// The manifest list of `snapshot`. Every row needs its snapshot id, and after version 1 its counts.
std::string write_manifest_list(const TableMetadata& table, const Snapshot& snapshot,
                                const std::vector<ManifestFile>& manifests);

}  // namespace icekeel::inline format
