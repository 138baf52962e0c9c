#include "table/write/carry_forward.h"

#include <algorithm>
#include <array>

#include "base/json/json.h"
#include "format/history.h"
#include "format/statistics/puffin.h"

namespace icekeel::table {
namespace {

/// Trino judges by the first four whether a materialized view is fresh. The list is fixed, because most keys
/// describe their own commit: a second `wap.id` would publish twice.
constexpr std::array head_keys = {"dependsOnTables", "dependsOnTableFunctions",
                                  "dependsOnNonDeterministicFunctions", "trino-query-start-time",
                                  changelog_file_summary_key};

/// A `replace` changes no row, so its parent's statistics are still valid for it.
const StatisticsFile* current_statistics(const TableMetadata& table, const Snapshot& head) {
  if (table.statistics.empty()) return nullptr;
  for (const Snapshot* snapshot : ancestors(table, &head)) {
    const auto found = std::ranges::find(table.statistics, snapshot->id, &StatisticsFile::snapshot_id);
    if (found != table.statistics.end()) return &*found;
    if (snapshot->operation != Operation::replace) break;
  }
  return nullptr;
}

}  // namespace

std::optional<std::int64_t> rows_changed_ms(const TableMetadata& table, const Snapshot* head) {
  for (const Snapshot* snapshot : ancestors(table, head)) {
    if (const auto carried = snapshot->summary_count(rows_changed_summary_key)) return carried;
    const auto counts = [&](const char* key) { return snapshot->summary_count(key) > 0; };
    if (snapshot->operation != Operation::replace &&
        (counts("added-data-files") || counts("added-delete-files") || counts("deleted-data-files")))
      return snapshot->timestamp_ms;
  }
  return std::nullopt;
}

Properties head_summary_keys(const Snapshot& parent) {
  Properties kept;
  for (const char* key : head_keys) {
    if (const auto value = find_property(parent.summary, key)) kept.emplace(key, *value);
  }
  return kept;
}

std::optional<StatisticsFile> carried_statistics(const TableMetadata& table, const Snapshot& parent,
                                                 std::int64_t child_id) {
  const StatisticsFile* file = current_statistics(table, parent);
  if (file == nullptr) return std::nullopt;
  Json entry = Json::parse(file->json, nullptr, /*allow_exceptions=*/false);
  if (!entry.is_object() || !entry["blob-metadata"].is_array()) return std::nullopt;
  auto& blobs = entry["blob-metadata"].get_ref<Json::array_t&>();
  std::erase_if(
      blobs, [](const Json& blob) { return !blob.contains("type") || blob.at("type") != theta_blob_type; });
  if (blobs.empty()) return std::nullopt;
  entry["snapshot-id"] = child_id;
  return StatisticsFile{child_id, file->path, file->size_bytes, entry.dump()};
}

}  // namespace icekeel::table
