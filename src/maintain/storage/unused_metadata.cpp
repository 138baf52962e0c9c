#include "maintain/storage/unused_metadata.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/cancellation.h"
#include "base/json/json.h"
#include "table/history/writer_marks.h"
#include "table/manifests.h"
#include "table/replica_mark.h"
#include "table/upserts.h"

namespace icekeel::maintain {
namespace {

/// What the snapshots' manifests rely on.
struct MetadataInUse {
  std::set<int> spec_ids;
  /// The fields that equality deletes match on, which may since have been dropped.
  std::set<int> field_ids;
};

MetadataInUse find_metadata_in_use(const table::Table& table) {
  MetadataInUse used;
  std::set<std::string> read;
  for (const Snapshot& snapshot : table.metadata.snapshots) {
    check_cancelled();
    for (const ManifestFile& manifest : table::read_manifests(table, snapshot, Summaries::skip)) {
      used.spec_ids.insert(manifest.spec_id);
      if (manifest.content == ManifestContent::data || !read.insert(manifest.path).second) continue;
      table::for_each_entry(
          table, manifest, table::spec_of(table, manifest), Details::read, [&](const ManifestEntry& entry) {
            used.field_ids.insert_range(entry.file.details.equality_ids.value_or(std::vector<int>()));
          });
    }
  }
  return used;
}

std::vector<int> unused_specs(const TableMetadata& table, MetadataInUse& used) {
  // A streaming job keeps writing under the spec that it started with.
  const bool may_have_old_writers = std::ranges::any_of(table.refs, [&](const auto& ref) {
    return !table::latest_marks(table, table.find_snapshot(ref.second.snapshot_id)).empty();
  });
  // The highest id stays, or it would be given to another spec.
  used.spec_ids.insert({table.default_spec_id, std::ranges::max(table.specs, {}, &PartitionSpec::id).id});
  if (const auto upsert = table::recorded_upsert(table)) used.spec_ids.insert(upsert->spec_id);
  std::vector<int> unused;
  for (const PartitionSpec& spec : table.specs) {
    if (!may_have_old_writers && !used.spec_ids.contains(spec.id)) {
      unused.push_back(spec.id);
      continue;
    }
    for (const PartitionField& field : spec.fields) used.field_ids.insert_range(field.source_ids);
  }
  return unused;
}

std::vector<int> unused_schemas(const TableMetadata& table, const std::set<int>& field_ids) {
  std::set<int> kept = {table.current_schema_id, std::ranges::max(table.schemas, {}, &Schema::id).id};
  for (const Snapshot& snapshot : table.snapshots)
    kept.insert(snapshot.schema_id.value_or(table.current_schema_id));
  for (const int id : field_ids) {
    // A dropped field's type is known only from the newest schema that has it.
    const auto newest = std::ranges::find_last_if(
        table.schemas, [&](const Schema& schema) { return find_column(schema, id).has_value(); });
    if (!newest.empty()) kept.insert(newest.front().id);
  }
  std::vector<int> unused;
  for (const Schema& schema : table.schemas) {
    if (!kept.contains(schema.id)) unused.push_back(schema.id);
  }
  return unused;
}

}  // namespace

void clean_expired_metadata(const table::Table& table, const Resources& resources, StepResult& result) {
  RemoveSpecs specs;
  RemoveSchemas schemas;
  const auto propose = [&](const table::Table& current, std::int64_t) {
    table::Proposal proposal;
    if (table::is_replica(current.metadata)) return proposal;
    MetadataInUse used = find_metadata_in_use(current);
    specs = {unused_specs(current.metadata, used)};
    schemas = {unused_schemas(current.metadata, used.field_ids)};
    if (!specs.spec_ids.empty()) proposal.updates.emplace_back(specs);
    if (!schemas.schema_ids.empty()) proposal.updates.emplace_back(schemas);
    return proposal;
  };
  try {
    const table::CommitResult commit = table::commit_updates(table, propose, resources);
    if (!record_commit(commit, result)) return;
    result.details->update({{"schemas_removed", schemas.schema_ids}, {"specs_removed", specs.spec_ids}});
    if (commit.attempts == 0) return;
  } catch (const Error& error) {
    result.status = StepStatus::failed;
    result.reason = fmt::format("no schema or spec was dropped: {}", error.what());
    return;
  }
  result.status = StepStatus::done;
  result.reason.clear();
  result.notes.push_back(fmt::format("Dropped {} and {} that nothing uses.",
                                     counted(std::ssize(schemas.schema_ids), "schema"),
                                     counted(std::ssize(specs.spec_ids), "partition spec")));
}

}  // namespace icekeel::maintain
