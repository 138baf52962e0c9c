#include "repair/listed_snapshot.h"

#include <algorithm>

#include "base/random.h"
#include "format/limits.h"
#include "format/manifest_writer.h"
#include "table/manifests.h"

namespace icekeel {

std::int64_t unused_snapshot_id(const TableMetadata& table) {
  while (true) {
    const auto id = static_cast<std::int64_t>(random_bits() >> 1);
    if (id != 0 && table.find_snapshot(id) == nullptr) return id;
  }
}

void complete_row(const Table& table, const Snapshot& holder, ManifestFile& manifest) {
  if (manifest.added_snapshot_id && manifest.live_files() && manifest.deleted_files && manifest.added_rows &&
      manifest.existing_rows && manifest.deleted_rows)
    return;
  const PartitionSpec spec = spec_of(table, manifest);
  ManifestTally tally(spec);
  for_each_entry(table, manifest, spec, Details::skip, [&](const ManifestEntry& entry) {
    tally.add(entry.origin, entry.file);
    if (!manifest.added_snapshot_id && entry.origin.status != EntryStatus::existing)
      manifest.added_snapshot_id = entry.origin.snapshot_id;
  });
  const ManifestFile counts = tally.row();
  if (!manifest.added_snapshot_id) manifest.added_snapshot_id = holder.id;
  if (manifest.partitions.empty()) manifest.partitions = counts.partitions;
  for (const auto count :
       {&ManifestFile::added_files, &ManifestFile::existing_files, &ManifestFile::deleted_files,
        &ManifestFile::added_rows, &ManifestFile::existing_rows, &ManifestFile::deleted_rows})
    manifest.*count = counts.*count;
}

void write_list(const TableMetadata& table, Snapshot& snapshot, std::vector<ManifestFile> manifests,
                NewFiles& files) {
  snapshot.sequence_number = table.format_version == 1 ? 0 : highest_sequence_number(table) + 1;
  std::int64_t next_row_id = table.next_row_id.value_or(0);
  for (ManifestFile& manifest : manifests) {
    if (table.find_spec(manifest.spec_id) == nullptr)
      fail_invalid("the table no longer has the partition spec {} of {}", manifest.spec_id, manifest.path);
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
    next_row_id += *manifest.added_rows + *manifest.existing_rows;
  }
  if (table.format_version > 2) {
    snapshot.first_row_id = table.next_row_id;
    snapshot.added_rows = next_row_id - *table.next_row_id;
  }
  snapshot.summary["operation"] = to_string(snapshot.operation);
  snapshot.manifest_list =
      files.metadata_location(fmt::format("snap-{}-1-{}.avro", snapshot.id, random_uuid()));
  files.write(snapshot.manifest_list, write_manifest_list(table, snapshot, manifests));
}

}  // namespace icekeel
