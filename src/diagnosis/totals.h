#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "base/json/fwd.h"
#include "diagnosis/diagnosis.h"

namespace icekeel::diagnosis {

/// The severity of the table's worst finding; nothing for a healthy table.
std::optional<Severity> worst_severity(const Diagnosis& diagnosis);

/// Totals over the diagnoses of many tables.
struct Totals {
  std::int64_t tables = 0;
  /// Tables with any finding, by the severity of their worst.
  std::map<Severity, std::int64_t> unhealthy;
  table::Tally data;
  std::int64_t small_files = 0;
  std::int64_t delete_files = 0;
  std::int64_t snapshots = 0;
  /// What each table's own retention would free, where that is known.
  std::int64_t reclaimable_bytes = 0;
  std::int64_t tables_of_unknown_reclaim = 0;

  void add(const Diagnosis& diagnosis);
};

Json to_json(const Totals& totals);

}  // namespace icekeel::diagnosis
