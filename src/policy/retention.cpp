#include "policy/retention.h"

#include <fmt/format.h>

#include "base/limits.h"
#include "base/text.h"
#include "format/table_properties.h"

namespace icekeel::policy {

Retention resolve_retention(const Properties& table_properties, std::vector<BadProperty>& bad) {
  Retention retention;
  const auto read = [&](std::string_view key, std::int64_t unit) -> std::optional<std::int64_t> {
    const auto text = find_property(table_properties, key);
    if (!text) return std::nullopt;
    if (const auto number = parse_integer(trim(*text)); number >= 0)
      return std::min(*number, limits::magnitude / unit) * unit;
    bad.push_back({std::string(key), std::string(*text), "a whole number"});
    retention.forbidden = fmt::format("the table's {} is not a number", key);
    return std::nullopt;
  };
  const auto take_longer = [&](std::string_view key, std::int64_t unit, std::int64_t& value,
                               std::string& source) {
    if (const auto number = read(key, unit); number && (source == "default" || *number > value)) {
      value = *number;
      source = key;
    }
  };
  take_longer(table_property::max_snapshot_age_ms.key, 1, retention.max_age_ms, retention.max_age_source);
  take_longer(table_property::vacuum_max_snapshot_age_seconds.key, second_ms, retention.max_age_ms,
              retention.max_age_source);
  take_longer(table_property::min_snapshots_to_keep.key, 1, retention.min_snapshots,
              retention.min_snapshots_source);
  take_longer(table_property::vacuum_min_snapshots_to_keep.key, 1, retention.min_snapshots,
              retention.min_snapshots_source);
  retention.min_snapshots = std::max<std::int64_t>(retention.min_snapshots, 1);
  retention.max_ref_age_ms = read(table_property::max_ref_age_ms.key, 1);

  if (!table_property::gc_enabled.read(table_properties)) {
    retention.forbidden =
        fmt::format("{} is false, so another table may share its files", table_property::gc_enabled.key);
  }
  return retention;
}

bool is_in_minutes(std::string_view age) {
  return trim(age).ends_with('m');
}

}  // namespace icekeel::policy
