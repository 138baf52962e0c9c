#include "maintain/storage/reachability/pending_files.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "base/units.h"
#include "format/table_properties.h"
#include "io/location.h"
#include "maintain/flink_manifests.h"
#include "table/folders.h"
#include "table/manifests.h"

namespace icekeel::maintain {
namespace {

/// 00001-MILLISECONDS-UUID-N: the sink puts the time where other writers put a task's number. The layout
/// for object stores may put a hash first.
bool is_kafka_connect_name(std::string_view name) {
  constexpr std::size_t time_digits = 13;
  const std::vector<std::string> parts = split(name, '-');
  const auto starts_at = [&](std::size_t at) {
    return parts.size() > at + 3 && parts[at] == "00001" && is_digits(parts[at + 1], time_digits);
  };
  return starts_at(0) || starts_at(1);
}

}  // namespace

PendingFiles::PendingFiles(const table::Table& table, const policy::Thresholds& thresholds,
                           std::int64_t now_ms)
    : table_(table), thresholds_(thresholds), now_ms_(now_ms), names_(table.store) {
  for (const SnapshotRef& ref : std::views::values(table.metadata.refs)) {
    if (ref.is_branch)
      marks_.append_range(table::latest_marks(table.metadata, table.metadata.find_snapshot(ref.snapshot_id)));
  }
  // The orphan scan lists only the table's location, and Flink's manifests may be elsewhere.
  const std::string usual = catalog::metadata_folder(table.metadata);
  for (const std::string_view folder :
       {std::string_view(usual),
        table_property::flink_manifests_location.find(table.metadata.properties).value_or(usual)}) {
    if (io::strip_folder(folder, table.metadata.location)) continue;
    for (const io::ObjectInfo& file : in_file("folder", folder, [&] { return table.store->list(folder); }))
      add_listed(io::child_of(folder, file.name));
  }
}

bool PendingFiles::is_pending_manifest(std::string_view name) const {
  const auto manifest = parse_flink_name(name);
  return manifest && std::ranges::none_of(marks_, [&](const table::WriterMark& mark) {
           return mark.engine == table::StreamEngine::flink && mark.job == manifest->job &&
                  mark.operator_id == manifest->operator_id && manifest->checkpoint &&
                  manifest->checkpoint <= table::flink_checkpoint(mark);
         });
}

void PendingFiles::add_listed(std::string_view location) {
  if (thresholds_.keep_flink_checkpoint == 0 || !is_pending_manifest(io::base_name(location))) return;
  flink_files_.insert(names_.of(location));
  // No spec has this id, so the manifest's own header says how it is partitioned.
  const ManifestFile manifest{.path = std::string(location), .spec_id = -1};
  try {
    table::for_each_stored_entry(
        table_, manifest, table::spec_of(table_, manifest), Details::skip,
        [&](const ManifestEntry& entry) { flink_files_.insert(names_.of(entry.file.path)); });
  } catch (const Error& error) {
    // The job has just committed the manifest, or was killed while writing it, before any checkpoint could
    // reference it.
    if (error.kind() != ErrorKind::not_found && error.kind() != ErrorKind::invalid) throw;
  }
}

bool PendingFiles::has(std::string_view location, std::int64_t modified_ms) {
  if (thresholds_.forget_writers_ms > 0 && modified_ms < now_ms_ - thresholds_.forget_writers_ms)
    return false;
  if (!flink_files_.empty() && flink_files_.contains(names_.of(location))) return true;
  if (!is_kafka_connect_name(io::base_name(location))) return false;
  // Only Kafka Connect's control topic lists these files. A commit made well after a file was written has
  // either included or abandoned it.
  const auto is_connect = [](const table::WriterMark& mark) {
    return mark.engine == table::StreamEngine::kafka_connect;
  };
  auto connectors = marks_ | std::views::filter(is_connect);
  return connectors.empty() || std::ranges::any_of(connectors, [&](const table::WriterMark& mark) {
           return mark.committed_ms < modified_ms + day_ms;
         });
}

}  // namespace icekeel::maintain
