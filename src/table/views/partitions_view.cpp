#include <algorithm>
#include <array>
#include <map>

#include "base/json/json.h"
#include "table/manifests.h"
#include "table/tally.h"
#include "table/views/producers.h"

namespace icekeel::table {
namespace {

struct PartitionTotals {
  /// By FileContent.
  std::array<Tally, 3> files;
  const Snapshot* last_update = nullptr;

  void updated_by(const Snapshot* snapshot) {
    if (snapshot != nullptr &&
        (last_update == nullptr || snapshot->timestamp_ms > last_update->timestamp_ms)) {
      last_update = snapshot;
    }
  }
};

struct ManifestTotals {
  PartitionSpec spec;
  std::map<PartitionKey, PartitionTotals> partitions;
};

ManifestTotals total_manifest(const Table& table, const ManifestFile& manifest) {
  ManifestTotals totals{.spec = spec_of(table, manifest)};
  for_each_entry(table, manifest, totals.spec, Details::skip, [&](const ManifestEntry& entry) {
    if (!entry.origin.is_live()) return;
    PartitionTotals& partition = totals.partitions[entry.file.partition];
    partition.files.at(std::to_underlying(entry.file.content)).add_checked(tally_of(entry.file));
    partition.updated_by(table.metadata.find_snapshot(entry.origin.snapshot_id));
  });
  return totals;
}

Json partition_row(const ViewRequest& request, const PartitionSpec& spec, const PartitionKey& key,
                   const PartitionTotals& totals) {
  const auto& [data, position, equality] = totals.files;
  const Snapshot* last = totals.last_update;
  return {{"partition", partition_json(spec, key)},
          {"spec_id", spec.id},
          {"record_count", data.records},
          {"file_count", data.files},
          {"total_data_file_size_in_bytes", data.bytes},
          {"position_delete_record_count", position.records},
          {"position_delete_file_count", position.files},
          {"equality_delete_record_count", equality.records},
          {"equality_delete_file_count", equality.files},
          {"last_updated_at", last != nullptr ? instant_json(last->timestamp_ms) : Json()},
          {"last_updated_snapshot_id", last != nullptr ? request.id_json(last->id) : Json()}};
}

}  // namespace

void produce_partitions(const ViewRequest& request, const RowSink& sink) {
  if (request.snapshot == nullptr) return;
  const auto manifests = read_manifests(request.table, *request.snapshot, Summaries::skip);
  std::map<int, ManifestTotals> by_spec;
  const io::ReadAhead ahead = read_ahead(request.table, manifests);
  request.workers.map_in_order(
      manifests.size(), [&](std::size_t i) { return total_manifest(request.table, manifests[i]); },
      [&](std::size_t i, const ManifestTotals& totals) {
        auto& merged = by_spec.try_emplace(totals.spec.id, totals.spec).first->second.partitions;
        for (const auto& [key, partition] : totals.partitions) {
          PartitionTotals& sum = merged[key];
          for (std::size_t content = 0; content < sum.files.size(); ++content) {
            sum.files.at(content).add_checked(partition.files.at(content));
          }
          sum.updated_by(partition.last_update);
        }
        request.events.progress("manifests", i + 1, manifests.size());
      });

  for (const auto& [id, totals] : by_spec) {
    std::vector<const PartitionKey*> keys;
    for (const auto& [key, partition] : totals.partitions) keys.push_back(&key);
    std::ranges::sort(keys, [](const auto* a, const auto* b) { return std::is_lt(compare_keys(*a, *b)); });
    for (const PartitionKey* key : keys)
      sink(partition_row(request, totals.spec, *key, totals.partitions.at(*key)));
  }
}

}  // namespace icekeel::table
