#include "table/upserts.h"

#include <algorithm>

#include "base/text.h"
#include "format/history.h"
#include "format/table_properties.h"
#include "table/manifests.h"

namespace icekeel::table {
namespace {

/// Newest first.
std::vector<ManifestFile> manifests_of_kind(const Table& table, const Snapshot& snapshot,
                                            ManifestContent content) {
  std::vector<ManifestFile> manifests = read_manifests(table, snapshot, Summaries::skip);
  std::erase_if(manifests,
                [&](const ManifestFile& row) { return row.content != content || row.live_files() == 0; });
  std::ranges::stable_sort(manifests, std::greater(), &ManifestFile::sequence_number);
  return manifests;
}

std::optional<LastUpsert> newest_equality_delete(const Table& table, const Snapshot& snapshot) {
  std::optional<LastUpsert> last;
  for (const ManifestFile& manifest : manifests_of_kind(table, snapshot, ManifestContent::deletes)) {
    // No entry is newer than its manifest.
    if (last && manifest.sequence_number < last->sequence_number) break;
    for_each_entry(table, manifest, spec_of(table, manifest), Details::skip, [&](const ManifestEntry& entry) {
      if (!entry.origin.is_live() || entry.file.content != FileContent::equality_deletes) return;
      const LastUpsert found{manifest.spec_id,
                             entry.origin.sequence_number.value_or(manifest.sequence_number)};
      if (!last || is_later(table.metadata, found, *last)) last = found;
    });
  }
  return last;
}

bool adds_equality_deletes(const Snapshot* snapshot) {
  return snapshot->operation != Operation::replace &&
         (snapshot->summary_count("added-equality-delete-files") > 0 ||
          snapshot->summary_count("added-equality-deletes") > 0);
}

/// Returns nothing if the snapshot's files are gone, as after another tool's cleanup.
std::optional<LastUpsert> upsert_of_ancestor(const Table& table, const Snapshot& snapshot) {
  if (table.metadata.specs.size() == 1)
    return LastUpsert{table.metadata.default_spec_id, snapshot.sequence_number};
  try {
    return newest_equality_delete(table, snapshot);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::not_found && error.kind() != ErrorKind::invalid) throw;
    return std::nullopt;
  }
}

bool is_set_up_for_upserts(const TableMetadata& metadata, const std::vector<const Snapshot*>& history) {
  const auto is_flinks = [](const Snapshot* snapshot) { return snapshot->summary.contains("flink.job-id"); };
  return table_property::upsert_enabled.read(metadata.properties) ||
         (!metadata.current_schema().identifier_field_ids.empty() && std::ranges::any_of(history, is_flinks));
}

/// With no delete to go by, the newest rows show where the sink writes.
int spec_of_newest_rows(const Table& table, const Snapshot& head) {
  if (table.metadata.specs.size() == 1) return table.metadata.default_spec_id;
  const std::vector<ManifestFile> manifests = manifests_of_kind(table, head, ManifestContent::data);
  return manifests.empty() ? table.metadata.default_spec_id : manifests.front().spec_id;
}

}  // namespace

bool is_later(const TableMetadata& metadata, const LastUpsert& a, const LastUpsert& b) {
  return std::pair(a.sequence_number, a.spec_id == metadata.default_spec_id) >
         std::pair(b.sequence_number, b.spec_id == metadata.default_spec_id);
}

std::optional<LastUpsert> find_last_upsert(const Table& table, const Snapshot* head) {
  if (head == nullptr) return std::nullopt;
  return find_last_upsert(table, head, newest_equality_delete(table, *head));
}

std::optional<LastUpsert> find_last_upsert(const Table& table, const Snapshot* head,
                                           std::optional<LastUpsert> newest_delete) {
  const TableMetadata& metadata = table.metadata;
  if (head == nullptr || metadata.format_version < 2) return std::nullopt;
  std::optional<LastUpsert> last = newest_delete;
  const auto consider = [&](const std::optional<LastUpsert>& other) {
    if (other && (!last || is_later(metadata, *other, *last))) last = other;
  };
  consider(recorded_upsert(metadata));
  const std::vector<const Snapshot*> history = ancestors(metadata, head);
  const auto commit = std::ranges::find_if(history, adds_equality_deletes);
  if (commit != history.end() && (!last || (*commit)->sequence_number > last->sequence_number))
    consider(upsert_of_ancestor(table, **commit));
  if (last || (commit == history.end() && !is_set_up_for_upserts(metadata, history))) return last;
  return LastUpsert{spec_of_newest_rows(table, *head)};
}

Properties upsert_record(const LastUpsert& upsert) {
  return {{table_property::upsert_spec_id.key, std::to_string(upsert.spec_id)},
          {table_property::upsert_sequence_number.key, std::to_string(upsert.sequence_number)}};
}

std::optional<LastUpsert> recorded_upsert(const TableMetadata& metadata) {
  const auto spec_id = table_property::upsert_spec_id.find(metadata.properties);
  if (!spec_id || !std::in_range<int>(*spec_id)) return std::nullopt;
  return LastUpsert{static_cast<int>(*spec_id),
                    table_property::upsert_sequence_number.find(metadata.properties).value_or(0)};
}

bool reaches_spec(const TableMetadata& metadata, const LastUpsert& upsert, int spec_id) {
  const PartitionSpec* own = metadata.find_spec(upsert.spec_id);
  return upsert.spec_id == spec_id || (own != nullptr && own->is_unpartitioned());
}

int spec_for_new_rows(const Table& table, const Snapshot* head) {
  const TableMetadata& metadata = table.metadata;
  const auto upsert = metadata.specs.size() > 1 ? find_last_upsert(table, head) : std::nullopt;
  const bool is_missed = upsert && metadata.find_spec(upsert->spec_id) != nullptr &&
                         !reaches_spec(metadata, *upsert, metadata.default_spec_id);
  return is_missed ? upsert->spec_id : metadata.default_spec_id;
}

void check_sink_reaches(const Table& table, const Snapshot* head, std::span<const PlacedFile> added) {
  const auto upsert = table.metadata.specs.size() > 1 ? find_last_upsert(table, head) : std::nullopt;
  for (const PlacedFile& placed : added) {
    if (!upsert || placed.file.content != FileContent::data ||
        reaches_spec(table.metadata, *upsert, placed.spec_id))
      continue;
    throw Error(
        ErrorKind::invalid,
        fmt::format("a sink upserts under partition spec {}, and its deletes would miss the rows of {}, "
                    "which is under spec {}",
                    upsert->spec_id, placed.file.path, placed.spec_id),
        "Write the rows with a plain `icekeel load`, which puts them under the sink's spec.");
  }
}

std::set<int> missed_specs(const Table& table, const LastUpsert& upsert, const Snapshot& snapshot) {
  std::set<int> missed;
  for (const ManifestFile& manifest : manifests_of_kind(table, snapshot, ManifestContent::data)) {
    if (!reaches_spec(table.metadata, upsert, manifest.spec_id)) missed.insert(manifest.spec_id);
  }
  return missed;
}

bool must_keep_specs(const Table& table, const Snapshot* head) {
  return table.metadata.specs.size() > 1 && find_last_upsert(table, head);
}

bool can_write_under(const PartitionSpec& spec) {
  return !spec.has_unknown_transform() && std::ranges::none_of(spec.fields, [](const PartitionField& field) {
    return field.source_dropped && field.transform.kind != TransformKind::always_null;
  });
}

}  // namespace icekeel::table
