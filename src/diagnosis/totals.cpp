#include "diagnosis/totals.h"

#include <algorithm>
#include <limits>

#include "base/json/json.h"

namespace icekeel::diagnosis {
namespace {

/// Each table's figures are bounded, but those of many damaged tables could still overflow.
void add_to(std::int64_t& sum, std::int64_t part) {
  sum += std::min(part, std::numeric_limits<std::int64_t>::max() - sum);
}

}  // namespace

std::optional<Severity> worst_severity(const Diagnosis& diagnosis) {
  if (diagnosis.findings.empty()) return std::nullopt;
  return diagnosis.findings.front().severity;
}

void Totals::add(const Diagnosis& diagnosis) {
  const Inventory& inventory = diagnosis.inventory;
  ++tables;
  if (const auto severity = worst_severity(diagnosis)) ++unhealthy[*severity];
  add_to(data.files, inventory.data.files);
  add_to(data.bytes, inventory.data.bytes);
  add_to(data.records, inventory.data.records);
  add_to(small_files, inventory.small_files);
  add_to(delete_files, inventory.deletes.files());
  add_to(snapshots, inventory.snapshots);
  const std::optional<plan::Expiry>& expiry = diagnosis.storage.expiry;
  if (expiry && expiry->freed) add_to(reclaimable_bytes, expiry->freed->bytes());
  if (expiry && !expiry->freed) ++tables_of_unknown_reclaim;
}

Json to_json(const Totals& totals) {
  Json by_health = Json::object();
  std::int64_t unhealthy = 0;
  for (const auto& [severity, tables] : totals.unhealthy) {
    by_health[to_string(severity)] = tables;
    unhealthy += tables;
  }
  by_health["healthy"] = totals.tables - unhealthy;
  return {{"tables", totals.tables},
          {"tables_with_findings", unhealthy},
          {"tables_by_health", std::move(by_health)},
          {"data_files", totals.data.files},
          {"data_bytes", totals.data.bytes},
          {"records", totals.data.records},
          {"small_files", totals.small_files},
          {"delete_files", totals.delete_files},
          {"snapshots", totals.snapshots},
          {"reclaimable_bytes", totals.reclaimable_bytes},
          {"tables_of_unknown_reclaim", totals.tables_of_unknown_reclaim}};
}

}  // namespace icekeel::diagnosis
