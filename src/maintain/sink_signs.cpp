#include "maintain/sink_signs.h"

#include <algorithm>

#include "base/text.h"
#include "catalog/write_folders.h"
#include "format/history.h"
#include "format/table_properties.h"
#include "io/location.h"
#include "maintain/flink_manifests.h"
#include "table/upserts.h"

namespace icekeel::maintain {
namespace {

/// Whether the file's job has committed that checkpoint, or another job has since taken over the operator.
bool is_checkpoint_settled(const FlinkManifest& file, std::int64_t written_ms,
                           const TableMetadata& metadata) {
  const auto is_by_operator = [&](const Snapshot& snapshot) {
    return find_property(snapshot.summary, "flink.operator-id") == file.operator_id;
  };
  const bool is_operator_known = std::ranges::any_of(metadata.snapshots, is_by_operator);
  return std::ranges::any_of(metadata.snapshots, [&](const Snapshot& snapshot) {
    if (find_property(snapshot.summary, "flink.job-id") != file.job)
      return is_by_operator(snapshot) && snapshot.timestamp_ms > written_ms &&
             snapshot.operation != Operation::replace;
    return (is_by_operator(snapshot) || !is_operator_known) &&
           snapshot.summary_count("flink.max-committed-checkpoint-id") >= file.checkpoint;
  });
}

}  // namespace

std::optional<std::string> find_uncommitted_checkpoint(const table::Table& table) {
  const std::string usual = catalog::metadata_folder(table.metadata);
  const std::string folder(
      table_property::flink_manifests_location.find(table.metadata.properties).value_or(usual));
  for (const io::ObjectInfo& object : in_file("folder", folder, [&] { return table.store->list(folder); })) {
    const auto file = parse_flink_name(object.name);
    if (file && file->checkpoint && !is_checkpoint_settled(*file, object.modified_ms, table.metadata))
      return io::child_of(folder, object.name);
  }
  return std::nullopt;
}

std::optional<std::string> find_upserted_branch(const table::Table& table) {
  const TableMetadata& metadata = table.metadata;
  const std::set<const Snapshot*> on_main(std::from_range, ancestors(metadata, metadata.current_snapshot()));
  for (const auto& [name, ref] : metadata.refs) {
    const Snapshot* head = metadata.find_snapshot(ref.snapshot_id);
    if (!ref.is_branch || on_main.contains(head)) continue;
    const auto upsert = table::find_last_upsert(table, head);
    const auto is_own_upsert = [&](const Snapshot* snapshot) {
      const bool is_the_sinks = snapshot->sequence_number == upsert->sequence_number ||
                                snapshot->summary_count("added-equality-delete-files") > 0;
      return is_the_sinks && !on_main.contains(snapshot);
    };
    if (upsert && std::ranges::any_of(ancestors(metadata, head), is_own_upsert)) return name;
  }
  return std::nullopt;
}

}  // namespace icekeel::maintain
