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

/// The manifests that a new snapshot inherits from its parent.
struct Inheritance {
  /// The parent's manifests in their order: kept, or replaced by ones without the removed files. The
  /// replacements have no `added_snapshot_id` yet.
  std::vector<ManifestFile> manifests;
  std::int64_t kept = 0;
  std::int64_t replaced = 0;
  /// The summary counts of the removed files.
  SummaryCounts counts;
  /// Why the change does not fit this parent.
  std::optional<std::string> conflict;
};

/// Filters the files that a change removes out of the parent's manifests, like Java's
/// `ManifestFilterManager`. Manifests are immutable, so the result for each is cached across attempts, and a
/// retry reads only the manifests that other writers have added.
class InheritedManifests {
 public:
  /// The arguments must outlive this object.
  InheritedManifests(const SnapshotChange& change, std::int64_t snapshot_id, NewFiles& files,
                     Workers& workers);

  /// Sets delete files to add and remove in addition to the change's own, replacing any that were set before.
  void set_deletes(const DeleteChange& deletes);
  /// Discards the replacements that it wrote for earlier attempts and does not use for this one.
  Inheritance inherit(const Table& table, const Snapshot* parent);
  void discard_all();

 private:
  /// A path and, for a vector, its offset.
  using FileKey = std::pair<std::string, std::int64_t>;
  static FileKey key_of(const ContentFile& file);

  /// The cached result of filtering one manifest.
  struct Examined {
    ManifestContent content = ManifestContent::data;
    /// The removed files, without their statistics.
    std::vector<ContentFile> removed;
    /// Written only if something was removed, and something stays.
    std::vector<ManifestFile> replacements;
    /// The counts and partition summaries, recomputed from the entries.
    ManifestFile recount;
    /// A data file that would keep its deletion vector although the change adds another.
    std::optional<std::string> second_vector;

    bool is_emptied() const { return !removed.empty() && replacements.empty(); }
  };
  /// Inherited values are part of the key, because upgrading a table gives an old manifest row ids.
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
