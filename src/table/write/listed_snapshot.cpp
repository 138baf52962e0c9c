#include "table/write/listed_snapshot.h"

#include <algorithm>

#include "base/limits.h"
#include "base/random.h"
#include "format/manifest/manifest_writer.h"
#include "table/manifests.h"

namespace icekeel::table {

std::int64_t unused_snapshot_id(const TableMetadata& table) {
  while (true) {
    const auto id = static_cast<std::int64_t>(random_bits() >> 1);
    if (id != 0 && table.find_snapshot(id) == nullptr) return id;
  }
}

bool lacks_counts(const ManifestFile& manifest) {
  return !manifest.added_snapshot_id || !manifest.live_files() || !manifest.deleted_files ||
         !manifest.added_rows || !manifest.existing_rows || !manifest.deleted_rows;
}

ManifestFile with_counts(ManifestFile manifest, const ManifestFile& recount, std::int64_t holder_id) {
  if (!manifest.added_snapshot_id) manifest.added_snapshot_id = recount.added_snapshot_id.value_or(holder_id);
  if (manifest.partitions.empty()) manifest.partitions = recount.partitions;
  manifest.added_files = recount.added_files;
  manifest.existing_files = recount.existing_files;
  manifest.deleted_files = recount.deleted_files;
  manifest.added_rows = recount.added_rows;
  manifest.existing_rows = recount.existing_rows;
  manifest.deleted_rows = recount.deleted_rows;
  return manifest;
}

void complete_row(const Table& table, const Snapshot& holder, ManifestFile& manifest) {
  if (!lacks_counts(manifest)) return;
  const PartitionSpec spec = spec_of(table, manifest);
  ManifestTally tally(spec);
  std::optional<std::int64_t> written_by;
  for_each_entry(table, manifest, spec, Details::skip, [&](const ManifestEntry& entry) {
    tally.add(entry.origin, entry.file);
    if (entry.origin.status != EntryStatus::existing) written_by = entry.origin.snapshot_id;
  });
  manifest = with_counts(std::move(manifest), tally.row(), written_by.value_or(holder.id));
}

void number_snapshot(const TableMetadata& table, Snapshot& snapshot, std::vector<ManifestFile>& manifests) {
  snapshot.sequence_number = table.format_version == 1 ? 0 : highest_sequence_number(table) + 1;
  std::int64_t next_row_id = table.next_row_id.value_or(0);
  for (ManifestFile& manifest : manifests) {
    if (!manifest.added_snapshot_id) {
      manifest.added_snapshot_id = snapshot.id;
      manifest.sequence_number = snapshot.sequence_number;
      manifest.min_sequence_number = std::min(manifest.min_sequence_number, snapshot.sequence_number);
    }
    if (table.format_version < 3 || manifest.content != ManifestContent::data || manifest.first_row_id)
      continue;
    if (std::max({next_row_id, *manifest.added_rows, *manifest.existing_rows}) > limits::magnitude)
      fail_invalid("the table's row ids overflow");
    manifest.first_row_id = next_row_id;
    // Existing rows count, for they have no ids yet in an upgraded table.
    next_row_id += *manifest.added_rows + *manifest.existing_rows;
  }
  if (table.format_version > 2) {
    snapshot.first_row_id = table.next_row_id;
    snapshot.added_rows = next_row_id - *table.next_row_id;
  }
}

void write_list(const TableMetadata& table, Snapshot& snapshot, std::vector<ManifestFile> manifests,
                NewFiles& files) {
  for (const ManifestFile& manifest : manifests) {
    if (table.find_spec(manifest.spec_id) == nullptr)
      fail_invalid("the table no longer has the partition spec {} of {}", manifest.spec_id, manifest.path);
  }
  number_snapshot(table, snapshot, manifests);
  snapshot.summary["operation"] = to_string(snapshot.operation);
  snapshot.manifest_list =
      files.metadata_location(fmt::format("snap-{}-1-{}.avro", snapshot.id, random_uuid()));
  files.write(snapshot.manifest_list, write_manifest_list(table, snapshot, manifests));
}

}  // namespace icekeel::table
