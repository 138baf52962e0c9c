#include "diagnosis/diagnosis_json.h"

#include <ranges>

#include "base/json/json.h"
#include "diagnosis/knowledge/knowledge.h"
#include "plan/plan_json.h"

namespace icekeel::diagnosis {
namespace {

template <typename Rows, typename Render>
Json list(const Rows& rows, std::size_t top, Render render) {
  Json json = Json::array();
  for (const auto& row : rows | std::views::take(std::min(top, std::size(rows)))) json.push_back(render(row));
  return json;
}

/// A braced list copies what it is given, which would double the cost of the long lists.
template <typename... Members>
Json object(Members&&... members) {
  Json json = json_object(sizeof...(members));
  (add(json, members.key, std::move(members.value)), ...);
  return json;
}

struct Key {
  const char* key;
  Json value;
};

Json tally_json(const table::Tally& tally) {
  return {{"files", tally.files}, {"bytes", tally.bytes}, {"records", tally.records}};
}

Json inventory_json(const Inventory& inventory) {
  return {{"snapshots", inventory.snapshots},
          {"manifests", inventory.manifests},
          {"partitions", inventory.partitions},
          {"data_files", inventory.data.files},
          {"data_bytes", inventory.data.bytes},
          {"records", inventory.data.records},
          {"small_files", inventory.small_files},
          {"smallest_file_bytes", or_null(inventory.smallest_file_bytes)},
          {"mean_file_bytes", or_null(inventory.mean_file_bytes)},
          {"largest_file_bytes", or_null(inventory.largest_file_bytes)},
          {"files_without_record_count", inventory.files_without_row_count},
          {"position_delete_files", inventory.deletes.position.files},
          {"deletion_vectors", inventory.deletes.vectors.files},
          {"equality_delete_files", inventory.deletes.equality.files}};
}

Json clustering_json(const ClusteringSection& section) {
  return {{"order", section.order},
          {"is_layout", section.is_layout},
          {"mean_depth", section.mean_depth},
          {"max_depth", section.max_depth},
          {"overlapping_files", section.overlapping_files}};
}

Json bucket_json(const SizeBucket& bucket) {
  Json json = {{"below_bytes", or_null(bucket.below_bytes)}};
  json.update(tally_json(bucket.data));
  return json;
}

Json partition_row(const Diagnosis& diagnosis, std::uint32_t position) {
  const analysis::PartitionStats& partition = diagnosis.partition_table[position];
  Json row = json_object(13);
  add(row, "partition", diagnosis.partition_name(position));
  add(row, "spec_id", partition.spec_id);
  add(row, "values", partition_json(diagnosis.specs.at(partition.spec_id), partition.key));
  add(row, "files", partition.data.files);
  add(row, "records", partition.data.records);
  add(row, "bytes", partition.data.bytes);
  add(row, "mean_file_bytes",
      partition.data.files > 0 ? Json(partition.data.bytes / partition.data.files) : Json());
  return row;
}

Json partitions_json(const Diagnosis& diagnosis, std::size_t top) {
  const PartitionsSection& section = diagnosis.partitions;
  const auto flagged = [&](const plan::PartitionCompaction& compaction) {
    Json row = partition_row(diagnosis, compaction.partition);
    add(row, "data_files_removed", compaction.inputs.files);
    add(row, "data_files_added", compaction.outputs);
    add(row, "delete_files_removed", compaction.deletes_removed);
    add(row, "bytes_rewritten", compaction.inputs.bytes);
    return row;
  };
  return object(
      Key{"count", section.by_rows.size()},
      Key{"spec", describe(diagnosis.specs.at(diagnosis.default_spec_id))},
      Key{"suggested_spec", section.repartition ? Json(describe(section.repartition->spec)) : Json()},
      Key{"skew_cv", or_null(section.skew_cv)}, Key{"hot_share", or_null(section.hot_share)},
      Key{"hottest",
          section.by_rows.empty() ? Json() : Json(diagnosis.partition_name(section.by_rows.front()))},
      Key{"flagged_count", section.flagged.size()}, Key{"flagged", list(section.flagged, top, flagged)},
      Key{"all", list(section.by_rows, top, [&](std::uint32_t i) { return partition_row(diagnosis, i); })});
}

Json cadence_json(const analysis::Cadence& cadence) {
  return {{"row_changing_commits", cadence.commits},
          {"first_changed_at", instant_json(cadence.first_ms)},
          {"last_changed_at", instant_json(cadence.last_ms)},
          {"median_interval_ms", or_null(cadence.median_interval_ms)},
          {"files_per_commit", or_null(cadence.files_per_commit)},
          {"partitions_per_commit", or_null(cadence.partitions_per_commit)},
          {"bytes_per_file", or_null(cadence.bytes_per_file)}};
}

Json writer_json(const analysis::WriterProfile& profile) {
  Json json = {{"engine", profile.writer.engine},
               {"job", analysis::job_json(profile.writer)},
               {"commits", profile.commits}};
  json.update(cadence_json(profile.cadence));
  json.update({{"small_files", profile.small_files}, {"trickle", profile.trickles}});
  return json;
}

Json commits_json(const CommitsSection& section, std::size_t top) {
  const auto commit_json = [&](const analysis::Commit& commit) {
    const analysis::Writer& writer = section.writers[commit.writer].writer;
    return object(Key{"snapshot_id", commit.snapshot_id},
                  Key{"committed_at", instant_json(commit.timestamp_ms)},
                  Key{"operation", to_string(commit.operation)}, Key{"engine", writer.engine},
                  Key{"job", analysis::job_json(writer)}, Key{"is_ancestor", commit.is_ancestor},
                  Key{"changed_rows", commit.changed_rows}, Key{"added_data_files", commit.added.files},
                  Key{"added_bytes", commit.added.bytes}, Key{"added_records", commit.added.records},
                  Key{"added_delete_files", commit.added_delete_files},
                  Key{"removed_data_files", commit.removed_data_files},
                  Key{"removed_delete_files", commit.removed_delete_files});
  };
  Json json = {{"count", section.timeline.size()}};
  json.update(cadence_json(section.cadence));
  json["last_changed_at"] = instant_json(section.last_changed_ms);
  json["trickle"] = std::ranges::any_of(section.writers, &analysis::WriterProfile::trickles);
  json["writers"] = list(section.writers, section.writers.size(), writer_json);
  json["timeline"] =
      list(std::span(section.timeline).last(std::min(top, section.timeline.size())), top, commit_json);
  return json;
}

Json delete_tallies_json(const analysis::DeleteTallies& deletes) {
  return {{"position", tally_json(deletes.position)},
          {"vectors", tally_json(deletes.vectors)},
          {"equality", tally_json(deletes.equality)}};
}

Json deletes_json(const Diagnosis& diagnosis, std::size_t top) {
  const DeletesSection& section = diagnosis.deletes;
  Json json = delete_tallies_json(section.all);
  json["files_per_data_file"] = or_null(section.files_per_data_file);
  json["records_per_row"] = or_null(section.records_per_row);
  json["estimated_live_rows"] = or_null(section.estimated_live_rows);
  json["dangling_files"] = section.dangling.files();
  json["dangling"] = delete_tallies_json(section.dangling);
  json["worst_partitions"] = list(section.worst_partitions, top, [&](std::uint32_t position) {
    const analysis::DeleteTallies& deletes = diagnosis.partition_table[position].deletes;
    Json row = partition_row(diagnosis, position);
    add(row, "position_delete_files", deletes.position.files);
    add(row, "deletion_vectors", deletes.vectors.files);
    add(row, "equality_delete_files", deletes.equality.files);
    add(row, "delete_records", deletes.records());
    return row;
  });
  return json;
}

Json manifests_json(const ManifestsSection& section) {
  return {{"count", section.data_manifests + section.delete_manifests},
          {"data_manifests", section.data_manifests},
          {"delete_manifests", section.delete_manifests},
          {"bytes", section.bytes},
          {"smallest_bytes", or_null(section.smallest_bytes)},
          {"mean_bytes", or_null(section.mean_bytes)},
          {"largest_bytes", or_null(section.largest_bytes)},
          {"files_per_manifest", or_null(section.files_per_manifest)},
          {"partitions_per_manifest", or_null(section.partitions_per_manifest)},
          {"manifests_per_partition", or_null(section.manifests_per_partition)},
          {"metadata_bytes", section.metadata_bytes},
          {"metadata_log_entries", section.metadata_log_entries},
          {"metadata_log_bytes", section.metadata_log_bytes},
          {"files_without_statistics", section.files_without_statistics}};
}

Json storage_json(const StorageSection& section, std::size_t top) {
  const auto old = [&](auto figure) { return section.old ? Json(figure(*section.old)) : Json(); };
  const auto at_age = [](const ExpiryAtAge& row) -> Json {
    return {{"older_than_ms", row.older_than_age_ms},
            {"snapshots_removed", row.snapshots_removed},
            {"bytes_freed", or_null(row.bytes_freed)}};
  };
  const auto pin = [](const Pin& row) -> Json {
    return {{"name", row.name},
            {"type", row.type},
            {"snapshot_id", row.snapshot_id},
            {"held_bytes", or_null(row.held_bytes)},
            {"freed_if_dropped_bytes", or_null(row.freed_if_dropped_bytes)}};
  };
  const std::optional<plan::Expiry>& expiry = section.expiry;
  return {{"current_bytes", section.current_content.bytes},
          {"current_metadata_bytes", section.current_metadata.bytes},
          {"old_bytes", old([](const plan::Freed& held) { return held.bytes(); })},
          {"old_data_files", old([](const plan::Freed& held) { return held.content.files; })},
          {"old_data_bytes", old([](const plan::Freed& held) { return held.content.bytes; })},
          {"old_metadata_bytes", old([](const plan::Freed& held) { return held.metadata.bytes; })},
          {"retention", plan::to_json(section.retention)},
          {"expirable_snapshots", expiry ? expiry->snapshots_removed : 0},
          {"reclaimable_bytes", expiry ? or_null(expiry->freed.transform(&plan::Freed::bytes)) : Json(0)},
          {"expiry", list(section.expiry_by_age, section.expiry_by_age.size(), at_age)},
          {"pinned_bytes", or_null(section.pinned_bytes)},
          {"quarantined_files", section.quarantine ? Json(section.quarantine->held.files) : Json()},
          {"quarantined_bytes", section.quarantine ? Json(section.quarantine->held.bytes) : Json()},
          {"pins", list(section.pins, top, pin)}};
}

Json finding_json(const Finding& finding) {
  return {{"id", finding.id},
          {"severity", to_string(finding.severity)},
          {"summary", finding.summary},
          {"advice", finding.advice},
          {"evidence", *finding.evidence},
          {"command", finding.command},
          {"cost", finding.cost.empty() ? Json() : Json(finding.cost)},
          {"practice", find_practice(finding.id).id}};
}

}  // namespace

Json to_json(const Diagnosis& diagnosis, std::size_t top) {
  return object(
      Key{"catalog", or_null(diagnosis.name.catalog)}, Key{"table", diagnosis.name.text},
      Key{"table_uuid", or_null(diagnosis.uuid)}, Key{"location", diagnosis.location},
      Key{"metadata_location", diagnosis.metadata_location}, Key{"format_version", diagnosis.format_version},
      Key{"snapshot_id", or_null(diagnosis.snapshot_id)},
      Key{"inventory", inventory_json(diagnosis.inventory)},
      Key{"file_sizes", list(diagnosis.file_sizes, diagnosis.file_sizes.size(), bucket_json)},
      Key{"partitions", partitions_json(diagnosis, top)},
      Key{"clustering", or_null(diagnosis.clustering.transform(clustering_json))},
      Key{"commits", commits_json(diagnosis.commits, top)}, Key{"deletes", deletes_json(diagnosis, top)},
      Key{"manifests", manifests_json(diagnosis.manifests)},
      Key{"storage", storage_json(diagnosis.storage, top)}, Key{"thresholds", to_json(diagnosis.thresholds)},
      Key{"findings", list(diagnosis.findings, diagnosis.findings.size(), finding_json)});
}

}  // namespace icekeel::diagnosis
