#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "table/write/snapshot_change.h"
#include "table/write/summary.h"

namespace icekeel::table {

/// What a new snapshot takes over from its parent.
struct Inheritance {
  /// The parent's manifests in their order: kept, or replaced by ones without the removed files. The
  /// replacements have no `added_snapshot_id` yet.
  std::vector<ManifestFile> manifests;
  std::int64_t kept = 0;
  std::int64_t replaced = 0;
  /// Of the files removed.
  SummaryCounts counts;
  /// Why the change does not fit this parent.
  std::optional<std::string> conflict;
};

/// Takes the files that a change removes out of a parent's manifests. Manifests never change, so what it
/// learns of one serves every attempt, and a retry reads only what other writers have added.
class InheritedManifests {
 public:
  /// Its arguments must outlive it.
  InheritedManifests(const SnapshotChange& change, std::int64_t snapshot_id, NewFiles& files,
                     Workers& workers);

  /// Deletes to add and remove beside the change's own, in place of any that were set before.
  void set_deletes(const DeleteChange& deletes);
  /// Discards the replacements that it wrote for earlier attempts and does not use for this one.
  Inheritance inherit(const Table& table, const Snapshot* parent);
  void discard_all();

 private:
  /// A path and, for a vector, its offset.
  using FileKey = std::pair<std::string, std::int64_t>;
  static FileKey key_of(const ContentFile& file);

  struct Examined {
    ManifestContent content = ManifestContent::data;
    /// Without their statistics.
    std::vector<ContentFile> removed;
    /// Written only if something was removed, and something stays.
    std::vector<ManifestFile> replacements;
    /// The counts and summaries that its entries come to.
    ManifestFile recount;
    /// A data file whose vector stays, though the change brings it another.
    std::optional<std::string> second_vector;

    bool is_emptied() const { return !removed.empty() && replacements.empty(); }
  };
  /// What entries inherit is part of the key: an upgraded table gives an old manifest row ids.
  using ManifestKey = std::tuple<std::string, std::int64_t, std::optional<std::int64_t>>;
  static ManifestKey key_of(const ManifestFile& manifest);

  /// Manifests that lose every live entry, and the few that hold the DELETED entries of them all.
  struct Emptied {
    std::vector<ManifestKey> manifests;
    std::vector<ManifestFile> records;
  };

  void note_files(std::span<const PlacedFile> added, std::span<const PlacedFile> removed);
  void discard(std::span<const ManifestFile> manifests);
  bool is_removed(const ContentFile& file) const;
  bool must_read(const ManifestFile& manifest, int format_version) const;
  bool take_out_swapped(std::vector<ManifestFile>& manifests) const;
  void examine_all(const Table& table, const std::vector<ManifestFile>& manifests,
                   const std::function<bool(const ManifestFile&)>& is_wanted);
  Examined examine(const Table& table, const ManifestFile& manifest) const;
  std::vector<ManifestFile> rewrite(const Table& table, const ManifestFile& manifest,
                                    const PartitionSpec& spec) const;
  void record_emptied(const Table& table, const std::vector<ManifestFile>& manifests);
  std::set<FileKey> find_missing(const std::vector<ManifestFile>& manifests) const;
  void forget_all_but(const std::vector<ManifestFile>& manifests);

  const SnapshotChange& change_;
  std::int64_t snapshot_id_;
  NewFiles& files_;
  Workers& workers_;
  std::map<FileKey, ManifestContent> removed_;
  std::set<std::string> hinted_manifests_;
  std::set<std::string> removed_data_;
  std::set<std::string> new_vector_targets_;
  std::map<ManifestKey, Examined> examined_;
  /// By content and spec.
  std::map<std::pair<ManifestContent, int>, Emptied> emptied_;
};

}  // namespace icekeel::table
