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

/// How long a table keeps snapshots, where a branch has no settings of its own.
struct Retention {
  std::int64_t max_age_ms = table_property::max_snapshot_age_ms.default_value;
  std::int64_t min_snapshots = table_property::min_snapshots_to_keep.default_value;
  std::optional<std::int64_t> max_ref_age_ms;
  /// The property that each came from, or "default".
  std::string max_age_source = "default";
  std::string min_snapshots_source = "default";
  /// Why nothing may be expired or deleted; empty if it may.
  std::string forbidden;
  /// Snapshots whose mark or staged write the user has given up. They expire by their age, like any other.
  std::set<std::int64_t> released;
};

/// From Iceberg's `history.expire.*` and Athena's `vacuum_*`. Where both are set, the longer wins.
/// A value that cannot be read is added to `bad` and forbids expiry, since it may have meant "for ever".
Retention resolve_retention(const Properties& table_properties, std::vector<BadProperty>& bad);

}  // namespace icekeel::policy
