#pragma once

// Which data files hold rows that are past the table's row retention, by their statistics.

#include <string>
#include <vector>

#include "analysis/manifest_stats.h"
#include "format/filter/predicate.h"
#include "policy/repair_limits.h"

namespace icekeel::analysis {

/// How many of a file's rows are old.
enum class OldShare : std::uint8_t { none, some, all, unknown };

/// A table's row retention, bound to its schema and to a time.
struct OldRows {
  policy::RowRetention retention;
  /// Why the retention cannot apply to this table. The other members are then unset.
  std::string problem;
  int field_id = 0;
  std::int64_t cutoff_ms = 0;

  /// A data file that may hold old rows.
  struct File {
    /// Its index in `ManifestStats::data_files`.
    std::size_t index = 0;
    OldShare share = OldShare::none;
    /// The stored size of the time column.
    std::int64_t column_bytes = 0;
  };
  std::vector<File> files;
};

/// The filter for the rows before `cutoff_ms`. A date, or a timestamp without a zone, is old only once it is
/// so in every time zone. Throws unless the field is a date or a timestamp outside lists and maps.
Predicate older_than(const Schema& schema, int field_id, std::int64_t cutoff_ms);

OldRows find_old_rows(const table::Table& table, const Snapshot* snapshot, const ManifestStats& stats,
                      const policy::RowRetention& retention, std::int64_t now_ms, Workers& workers);

}  // namespace icekeel::analysis
