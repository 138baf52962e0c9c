#include "format/history.h"

#include <algorithm>
#include <ranges>

#include "base/calendar.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "format/table_properties.h"

namespace icekeel::inline format {
namespace {

[[noreturn]] void not_found(std::string cause, std::string next_step) {
  throw Error(ErrorKind::not_found, std::move(cause), std::move(next_step));
}

const Snapshot* existing_snapshot(const TableMetadata& metadata, std::int64_t id) {
  if (const Snapshot* snapshot = metadata.find_snapshot(id)) return snapshot;
  not_found(fmt::format("there is no snapshot {}; it may have expired", id),
            "`icekeel inspect TABLE snapshots` lists those that remain.");
}

}  // namespace

std::vector<const Snapshot*> ancestors(const TableMetadata& metadata, const Snapshot* head) {
  std::vector<const Snapshot*> chain;
  std::vector<bool> seen(metadata.snapshots.size());  // Damaged metadata may hold a cycle.
  for (; head != nullptr && !seen[metadata.position_of(*head)];
       head = metadata.find_snapshot(head->parent_id)) {
    seen[metadata.position_of(*head)] = true;
    chain.push_back(head);
  }
  return chain;
}

bool descends_from(const TableMetadata& metadata, const Snapshot* head, std::int64_t id) {
  // The parent of the oldest ancestor is known even if it has expired.
  return std::ranges::any_of(ancestors(metadata, head), [&](const Snapshot* snapshot) {
    return snapshot->id == id || snapshot->parent_id == id;
  });
}

bool may_get_vectors_from_flink(const TableMetadata& metadata) {
  if (metadata.format_version < 3) return false;
  const bool is_keyed = !metadata.current_schema().identifier_field_ids.empty() ||
                        metadata.properties.contains(table_property::upsert_enabled.key) ||
                        metadata.properties.contains(table_property::upsert_spec_id.key);
  return std::ranges::any_of(metadata.snapshots, [&](const Snapshot& snapshot) {
    return snapshot.summary.contains("flink.job-id") &&
           (is_keyed || snapshot.summary_count("added-delete-files") > 0);
  });
}

std::vector<const Snapshot*> snapshots_by_age(const TableMetadata& metadata) {
  std::vector<const Snapshot*> ordered;
  ordered.reserve(metadata.snapshots.size());
  for (const Snapshot& snapshot : metadata.snapshots) ordered.push_back(&snapshot);
  std::ranges::stable_sort(ordered, {}, [](const Snapshot* snapshot) {
    return std::pair(snapshot->timestamp_ms, snapshot->sequence_number);
  });
  return ordered;
}

std::optional<std::int64_t> snapshot_id_as_of(const TableMetadata& metadata, std::int64_t epoch_ms) {
  for (const SnapshotLogEntry& entry : std::views::reverse(metadata.snapshot_log)) {
    if (entry.timestamp_ms <= epoch_ms) return entry.snapshot_id;
  }
  return std::nullopt;
}

std::optional<std::int64_t> parse_ref_time(std::string_view ref) {
  if (parse_integer(ref)) return std::nullopt;
  if (const auto age_ms = parse_age(ref)) return current_time_ms() - std::min(*age_ms, current_time_ms());
  return parse_instant(ref).transform(&Instant::epoch_ms);
}

const Snapshot* resolve_ref(const TableMetadata& metadata, std::string_view ref) {
  if (ref.empty() || ref == main_branch) return metadata.current_snapshot();
  if (const auto named = metadata.refs.find(ref); named != metadata.refs.end()) {
    return existing_snapshot(metadata, named->second.snapshot_id);
  }
  for (const Snapshot& snapshot : metadata.snapshots) {
    if (metadata.id_text(snapshot.id) == ref) return &snapshot;
  }
  if (const auto id = parse_integer(ref)) return existing_snapshot(metadata, *id);
  if (const auto time_ms = parse_ref_time(ref)) {
    if (const auto id = snapshot_id_as_of(metadata, *time_ms)) return existing_snapshot(metadata, *id);
    not_found(fmt::format("no snapshot was current at {}", format_instant(*time_ms)),
              "`icekeel inspect TABLE history` shows how far back the table's history goes.");
  }
  const auto names = std::views::keys(metadata.refs) | std::ranges::to<std::vector>();
  not_found(fmt::format("'{}' is not a branch, a tag, a snapshot id, an age or an ISO 8601 instant", ref),
            suggest_one_of(ref, names));
}

}  // namespace icekeel::inline format
