#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/properties.h"
#include "base/units.h"
#include "format/table_properties.h"
#include "policy/thresholds.h"

namespace icekeel::policy {

/// A table's snapshot retention settings. They apply to branches that have no retention of their own.
struct Retention {
  std::int64_t max_age_ms = table_property::max_snapshot_age_ms.default_value;
  std::int64_t min_snapshots = table_property::min_snapshots_to_keep.default_value;
  std::optional<std::int64_t> max_ref_age_ms;
  /// The table property that each value came from, or "default".
  std::string max_age_source = "default";
  std::string min_snapshots_source = "default";
  /// Why expiry and file deletion are forbidden; empty if they are allowed.
  std::string forbidden;
  /// Snapshots with a writer mark or a staged write that the user has released with `--release`. They expire
  /// by age, like any other snapshot.
  std::set<std::int64_t> released;
};

/// Reads Iceberg's `history.expire.*` and Athena's `vacuum_*` properties. Where both are set, the longer
/// retention wins. An invalid value is added to `bad` and forbids expiry, since it may have meant "forever".
Retention resolve_retention(const Properties& table_properties, std::vector<BadProperty>& bad);

/// Whether an age is in minutes. As the retention of rows, "6m" is more likely a slip for six months.
bool is_in_minutes(std::string_view age);

}  // namespace icekeel::policy
