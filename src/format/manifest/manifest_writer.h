#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "format/avro/writer.h"
#include "format/manifest/manifest_entry.h"
#include "format/metadata.h"

namespace icekeel::inline format {

/// An accumulator that computes a manifest's entry in the manifest list from the manifest's own entries.
class ManifestTally {
 public:
  explicit ManifestTally(const PartitionSpec& spec);

  void add(const EntryOrigin& origin, const ContentFile& file);
  /// Returns the spec id, the counts and the partition summaries. `min_sequence_number` is the lowest that a
  /// live entry states, or the maximum integer if no entry states one.
  ManifestFile row() const;

 private:
  /// The range of one partition field so far.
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

/// A writer that builds one manifest in memory, in the table's format version.
class ManifestWriter {
 public:
  ManifestWriter(const TableMetadata& table, const PartitionSpec& spec, ManifestContent content);

  /// Values that are absent from the origin of an ADDED entry are left to be inherited. Throws for an entry
  /// that this manifest cannot hold, or that would read back differently.
  void add(const EntryOrigin& origin, const ContentFile& file);
  std::int64_t size_bytes() const { return avro_.size_bytes(); }

  /// A finished manifest, and its entry for the manifest list.
  struct Written {
    std::string bytes;
    /// The caller fills in the path, the snapshot id and the sequence number.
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

/// Returns the manifest list of `snapshot`. Every manifest needs its snapshot id and, after format version 1,
/// its counts.
std::string write_manifest_list(const TableMetadata& table, const Snapshot& snapshot,
                                const std::vector<ManifestFile>& manifests);

}  // namespace icekeel::inline format
