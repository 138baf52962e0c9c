#include "table/stale_upserter.h"

#include <algorithm>

#include "base/units.h"
#include "table/manifests.h"

namespace icekeel {
namespace {

struct LastUpsert {
  StaleUpserter writer;
  bool reaches_all_specs = false;
  std::string path;
};

std::optional<LastUpsert> find_last_upsert(const Table& table, const Snapshot& head) {
  std::vector<ManifestFile> manifests = read_manifests(table, head, Summaries::skip);
  std::erase_if(manifests, [](const ManifestFile& row) { return row.content != ManifestContent::deletes; });
  std::ranges::stable_sort(manifests, std::greater(), &ManifestFile::sequence_number);
  std::optional<LastUpsert> last;
  for (const ManifestFile& manifest : manifests) {
    // No entry is newer than its manifest.
    if (last && manifest.sequence_number <= last->writer.sequence_number) break;
    const PartitionSpec spec = spec_of(table, manifest);
    for_each_entry(table, manifest, spec, Details::skip, [&](const ManifestEntry& entry) {
      const std::int64_t sequence_number = entry.origin.sequence_number.value_or(0);
      if (entry.origin.is_live() && entry.file.content == FileContent::equality_deletes &&
          (!last || sequence_number > last->writer.sequence_number))
        last = LastUpsert{{manifest.spec_id, sequence_number}, spec.is_unpartitioned(), entry.file.path};
    });
  }
  return last;
}

/// Once its snapshot has expired, only the file can tell. Zero if that is gone too.
std::int64_t time_of(const LastUpsert& upsert, const Table& table) {
  const std::vector<Snapshot>& snapshots = table.metadata.snapshots;
  const auto commit = std::ranges::find(snapshots, upsert.writer.sequence_number, &Snapshot::sequence_number);
  if (commit != snapshots.end()) return commit->timestamp_ms;
  return table.store->stat(upsert.path).value_or(ObjectInfo{}).modified_ms;
}

}  // namespace

std::optional<StaleUpserter> find_stale_upserter(const Table& table, const Snapshot* head,
                                                 std::int64_t now_ms, const Events& events) {
  const TableMetadata& metadata = table.metadata;
  if (head == nullptr || metadata.specs.size() < 2) return std::nullopt;
  const auto last = find_last_upsert(table, *head);
  if (!last || last->reaches_all_specs || last->writer.spec_id == metadata.default_spec_id)
    return std::nullopt;
  // In doubt, the files stay where the writer's deletes reach them.
  try {
    const std::int64_t upserted_ms = time_of(*last, table);
    if (upserted_ms < now_ms - day_ms) return std::nullopt;
    const auto earlier = std::ranges::find_last_if(
        metadata.metadata_log, [&](const auto& entry) { return entry.timestamp_ms < upserted_ms; });
    if (!earlier.empty() && read_metadata_file(*table.store, earlier.front().file).metadata.default_spec_id ==
                                last->writer.spec_id)
      return std::nullopt;
  } catch (const Error& error) {
    events.trace(error.what());
  }
  return last->writer;
}

}  // namespace icekeel
