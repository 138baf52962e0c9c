#include <algorithm>
#include <map>

#include "base/json/json.h"
#include "maintain/manifest_clustering.h"
#include "maintain/step.h"
#include "table/manifests.h"
#include "table/write/snapshot_change.h"

namespace icekeel::maintain {
namespace {

/// A writer that merges manifests on append can replace the inputs, which is a conflict. Retrying is cheap.
constexpr int max_rounds = 3;

/// Entries cannot be written again without the types of their partition values.
bool can_write(const PartitionSpec* spec) {
  return spec != nullptr && std::ranges::none_of(spec->fields, [](const PartitionField& field) {
           return field.transform.kind == TransformKind::unknown ||
                  (field.type.kind == TypeKind::unknown &&
                   field.transform.kind != TransformKind::always_null);
         });
}

StepResult try_once(const plan::Step& step, const table::Table& table, const RepairContext& context) {
  const Snapshot* head = table.head();
  if (head == nullptr) return {.status = StepStatus::skipped, .reason = "the table has no snapshot"};
  const std::vector<ManifestFile> manifests = table::read_manifests(table, *head, Summaries::skip);
  std::map<std::pair<ManifestContent, int>, std::vector<ManifestFile>> groups;
  for (const ManifestFile& manifest : manifests) {
    // Compaction may have moved the planned files to the current spec.
    if (step.specs.contains(manifest.spec_id) || manifest.spec_id == table.metadata.default_spec_id)
      groups[{manifest.content, manifest.spec_id}].push_back(manifest);
  }

  StepResult result{.actual = {.manifests = plan::Change{std::ssize(manifests)}}};
  table::NewFiles files(table);
  if (!manifests.empty()) files.keep_encryption_of(manifests.front().path);
  table::SnapshotChange change{.operation = Operation::replace, .branch = table.branch};
  const ClusterSettings settings{step.thresholds.target_manifest_bytes, step.compact.rewrites_all};
  std::int64_t entries = 0;
  for (const auto& [key, group] : groups) {
    if (!can_write(table.metadata.find_spec(key.second))) {
      result.notes.push_back(fmt::format(
          "The manifests of partition spec {} are kept, since the types of its fields are not known.",
          key.second));
      continue;
    }
    const auto clustered = cluster_manifests(table, group, settings, files, context.resources);
    if (!clustered) continue;
    change.old_manifests.append_range(group);
    change.new_manifests.append_range(clustered->manifests);
    entries += clustered->entries;
    result.actual.bytes_read += clustered->bytes_read;
  }
  if (change.old_manifests.empty()) {
    result.status = StepStatus::skipped;
    result.reason = "the manifests are already few, and clustered by partition";
    return result;
  }
  change.summary["entries-processed"] = std::to_string(entries);
  if (record_commit(table::commit_snapshot(table, change, files, context.resources), result)) {
    result.actual.manifests->removed = std::ssize(change.old_manifests);
    result.actual.manifests->added = std::ssize(change.new_manifests);
    result.details["entries_verified"] = entries;
  }
  return result;
}

}  // namespace

StepResult run_compact_manifests(const plan::Step& step, const table::Table& table,
                                 const RepairContext& context) {
  StepResult result = try_once(step, table, context);
  for (int round = 1; round < max_rounds; ++round) {
    if (result.status != StepStatus::conflict || context.is_out_of_time()) break;
    const table::Table current = table::reload(table);
    if (current.metadata.uuid != table.metadata.uuid) break;
    result = try_once(step, current, context);
  }
  return result;
}

}  // namespace icekeel::maintain
