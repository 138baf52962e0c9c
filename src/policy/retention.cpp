#include "policy/retention.h"

#include <fmt/format.h>

#include "base/text.h"
#include "base/limits.h"

namespace icekeel {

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
  take_longer("history.expire.max-snapshot-age-ms", 1, retention.max_age_ms, retention.max_age_source);
  take_longer("vacuum_max_snapshot_age_seconds", second_ms, retention.max_age_ms, retention.max_age_source);
  take_longer("history.expire.min-snapshots-to-keep", 1, retention.min_snapshots,
              retention.min_snapshots_source);
  take_longer("vacuum_min_snapshots_to_keep", 1, retention.min_snapshots, retention.min_snapshots_source);
  retention.min_snapshots = std::max<std::int64_t>(retention.min_snapshots, 1);
  retention.max_ref_age_ms = read("history.expire.max-ref-age-ms", 1);

  // Java takes anything but "true" as false.
  if (lowercase(find_property(table_properties, "gc.enabled").value_or("true")) != "true") {
    retention.forbidden = "gc.enabled is false, so another table may share its files";
  }
  return retention;
}

}  // namespace icekeel
