#include "analysis/history_walk.h"

#include <algorithm>
#include <expected>
#include <set>

namespace icekeel::analysis {
namespace {

/// A table is still worth diagnosing when one of its old files is gone.
template <typename Read>
std::expected<std::invoke_result_t<Read>, Error> attempt(Read read) {
  try {
    return read();
  } catch (const Error& error) {
    return std::unexpected(error);
  }
}

}  // namespace

HistoryWalk::HistoryWalk(const table::Table& table, DigestReader& digests, const AnalysisResources& resources)
    : table_(table), digests_(digests), resources_(resources) {
  history_.commits.resize(table.metadata.snapshots.size());
}

void HistoryWalk::add_current(const ManifestFile& manifest, const ManifestDigest& digest) {
  if (manifests_done_.insert(hash_path(manifest.path)).second) {
    count_commit(manifest, digest);
    history_.current_metadata += {1, digest.bytes};
  }
  constexpr std::size_t lookahead = 16;
  for (std::size_t i = 0; i < digest.files.size(); ++i) {
    if (i + lookahead < digest.files.size()) current_paths_.prefetch(digest.files[i + lookahead].path);
    if (current_paths_.insert(digest.files[i].path)) {
      history_.current_content.add_checked({1, digest.files[i].bytes});
    } else if (digest.deletes.size() < digest.files.size()) {
      saw_a_data_file_twice_ = true;  // Deletion vectors share their files by design.
    }
  }
}

void HistoryWalk::count_commit(const ManifestFile& manifest, const ManifestDigest& digest) {
  std::size_t next_file = 0;
  std::int64_t partitions = digest.partitions_added_to;
  for (const ManifestDigest::Run& run : digest.runs) {
    const auto files = std::span(digest.files).subspan(next_file, run.origin.is_live() ? run.entries : 0);
    next_file += files.size();
    const auto snapshot_id = inherit(run.origin, manifest).snapshot_id;
    const Snapshot* snapshot = table_.metadata.find_snapshot(snapshot_id);
    // An entry that a later commit copied unchanged would otherwise count twice.
    if (snapshot == nullptr || manifest.added_snapshot_id.value_or(snapshot->id) != snapshot->id) continue;

    CommitStats& commit = history_.commits[table_.metadata.position_of(*snapshot)];
    const bool is_data = run.kind == FileKind::data;
    if (run.origin.status == EntryStatus::deleted) {
      (is_data ? commit.removed_data_files : commit.removed_delete_files) += run.entries;
    } else if (run.origin.status == EntryStatus::added && !is_data) {
      commit.added_delete_files += run.entries;
    } else if (run.origin.status == EntryStatus::added) {
      commit.partitions_added_to += std::exchange(partitions, 0);
      for (const ManifestDigest::File& file : files) {
        everything_.add_checked({1, file.bytes, file.records});
        commit.added_data += {1, file.bytes, file.records};
      }
    }
  }
}

std::uint32_t HistoryWalk::number_of(const SnapshotSet& holders) {
  const auto [slot, is_new] = holding_numbers_.try_emplace(holders, history_.retained_files.size());
  if (is_new) history_.retained_files.push_back({.holders = holders});
  return slot->second;
}

void HistoryWalk::add_list(const Snapshot& snapshot, ListDigest digest) {
  const std::uint32_t position = table_.metadata.position_of(snapshot);
  const bool is_current = snapshot.id == table_.metadata.current_snapshot_id;
  for (const PathHash path : digest.manifests) {
    const auto [slot, is_new] = manifest_numbers_.try_emplace(path, manifests_.size());
    if (is_new) manifests_.push_back({.first_holder = position});
    Manifest& manifest = manifests_[slot->second];
    manifest.holders.add(position);
    manifest.is_current = manifest.is_current || is_current;
  }
  for (ManifestFile& row : digest.added) {
    const auto found = manifest_numbers_.find(hash_path(row.path));
    if (found != manifest_numbers_.end()) manifests_[found->second].row = std::move(row);
  }
  if (snapshot.manifest_list.empty()) return;
  if (is_current) history_.current_list_bytes = digest.bytes;
  SnapshotSet alone;
  alone.add(position);
  (is_current ? history_.current_metadata : history_.retained_files[number_of(alone)].metadata) +=
      {1, digest.bytes};
}

void HistoryWalk::read_lists() {
  const std::vector<Snapshot>& snapshots = table_.metadata.snapshots;
  table::request_workers(table_, resources_.workers)
      .map_in_order(
          snapshots.size(),
          [&](std::size_t i) { return attempt([&] { return digests_.list(snapshots[i]); }); },
          [&](std::size_t i, std::expected<ListDigest, Error> digest) {
            if (digest) {
              add_list(snapshots[i], *std::move(digest));
            } else {
              history_.unreadable.push_back(digest.error());
            }
            resources_.events.progress("snapshots", i + 1, snapshots.size());
          });
}

/// If the snapshot that added a manifest has expired, no digest has its entry in full, so a manifest list
/// must be read.
void HistoryWalk::complete_rows() {
  std::set<std::uint32_t> lists;
  for (const auto& [path, number] : manifest_numbers_) {
    if (manifests_[number].row.path.empty() && !manifests_done_.contains(path)) {
      lists.insert(manifests_[number].first_holder);
    }
  }
  for (const std::uint32_t position : lists) {
    const auto rows = attempt(
        [&] { return table::read_manifests(table_, table_.metadata.snapshots[position], Summaries::skip); });
    if (!rows) history_.unreadable.push_back(rows.error());
    for (const ManifestFile& row : rows.value_or(std::vector<ManifestFile>{})) {
      const auto found = manifest_numbers_.find(hash_path(row.path));
      if (found != manifest_numbers_.end()) manifests_[found->second].row = row;
    }
  }
}

void HistoryWalk::add_old(const Manifest& manifest, const ManifestDigest& digest) {
  count_commit(manifest.row, digest);
  const std::uint32_t own = number_of(manifest.holders);
  history_.retained_files[own].metadata += {1, digest.bytes};
  std::unordered_map<std::uint32_t, std::uint32_t> united;
  for (const ManifestDigest::File& file : digest.files) {
    if (current_paths_.contains(file.path)) continue;
    const auto [old, is_new] = old_files_.try_emplace(file.path, file.bytes, own);
    if (is_new) {
      everything_.add_checked({1, file.bytes});
      continue;
    }
    std::uint32_t& holders = old->second.holders;
    if (!united.contains(holders)) {
      united[holders] = number_of(history_.retained_files[holders].holders.united_with(manifest.holders));
    }
    holders = united[holders];
  }
}

void HistoryWalk::read_manifests_left() {
  std::vector<const Manifest*> left;
  for (const Manifest& manifest : manifests_) {
    if (!manifest.row.path.empty() && !manifests_done_.contains(hash_path(manifest.row.path)))
      left.push_back(&manifest);
  }
  // A file can be classed as old only once all current files are known.
  std::ranges::stable_partition(left, &Manifest::is_current);
  std::vector<ManifestFile> rows;
  for (const Manifest* manifest : left) rows.push_back(manifest->row);
  const io::ReadAhead ahead = digests_.read_ahead(rows);
  resources_.workers.map_in_order(
      left.size(),
      [&](std::size_t i) {
        return attempt([&] { return digests_.manifest(left[i]->row, table::spec_of(table_, left[i]->row)); });
      },
      [&](std::size_t i, const std::expected<ManifestDigest, Error>& digest) {
        if (!digest) {
          history_.unreadable.push_back(digest.error());
          return;
        }
        in_file("manifest", left[i]->row.path, [&] {
          left[i]->is_current ? add_current(left[i]->row, *digest) : add_old(*left[i], *digest);
        });
        check_memory(history_.current_content.files + old_files_.size(), resources_);
        resources_.events.progress("old manifests", i + 1, left.size());
      });
}

void HistoryWalk::add_statistics_files() {
  const TableMetadata& metadata = table_.metadata;
  struct Shared {
    std::int64_t bytes = 0;
    std::set<std::uint32_t> holders;
  };
  std::map<std::string_view, Shared> by_path;
  for (const auto* files : {&metadata.statistics, &metadata.partition_statistics}) {
    for (const StatisticsFile& file : *files) {
      if (const Snapshot* snapshot = metadata.find_snapshot(file.snapshot_id)) {
        by_path[file.path].bytes = std::max<std::int64_t>(file.size_bytes, 0);
        by_path[file.path].holders.insert(metadata.position_of(*snapshot));
      }
    }
  }
  const Snapshot* current = metadata.current_snapshot();
  for (const auto& [path, file] : by_path) {
    everything_.add_checked({1, file.bytes});
    SnapshotSet holders;
    for (const std::uint32_t position : file.holders) holders.add(position);
    const bool is_current = current != nullptr && file.holders.contains(metadata.position_of(*current));
    (is_current ? history_.current_metadata : history_.retained_files[number_of(holders)].metadata) +=
        {1, file.bytes};
  }
}

HistoryStats HistoryWalk::finish() && {
  read_lists();
  complete_rows();
  read_manifests_left();
  add_statistics_files();
  for (const auto& [path, file] : old_files_)
    history_.retained_files[file.holders].content += {1, file.bytes};
  std::erase_if(history_.retained_files, [](const RetainedFiles& holding) {
    return holding.content.files + holding.metadata.files == 0;
  });
  return std::move(history_);
}

}  // namespace icekeel::analysis
