#include "table/history/cursors.h"

#include <algorithm>
#include <ranges>

#include "base/calendar.h"
#include "base/json/json.h"
#include "base/json/stored.h"
#include "base/text.h"
#include "format/history.h"
#include "format/table_properties.h"
#include "table/history/writer_marks.h"

namespace icekeel::table {
namespace {

constexpr StoredFormat cursor_format{"icekeel-cursor", 1};

std::vector<const Snapshot*> history_of(const TableMetadata& table, const std::string& branch) {
  const auto ref = table.refs.find(branch);
  return ancestors(table, ref == table.refs.end() ? nullptr : table.find_snapshot(ref->second.snapshot_id));
}

void measure_lag(const TableMetadata& table, Cursor& cursor) {
  const std::vector<const Snapshot*> history = history_of(table, cursor.branch);
  const auto own = std::ranges::find(history, cursor.snapshot_id, &Snapshot::id);
  if (cursor.snapshot_id && own == history.end()) {
    cursor.problem =
        table.find_snapshot(cursor.snapshot_id) == nullptr
            ? fmt::format("its snapshot {} has expired", *cursor.snapshot_id)
            : fmt::format("its snapshot {} is no longer in the history of {}, as after a rollback",
                          *cursor.snapshot_id, cursor.branch);
    return;
  }
  for (const Snapshot* snapshot : std::ranges::subrange(history.begin(), own)) {
    if (snapshot->operation == Operation::replace || is_carried_mark(*snapshot)) continue;
    ++cursor.unread_commits;
    cursor.unread_since_ms = snapshot->timestamp_ms;
  }
}

Cursor parse_cursor(const TableMetadata& table, std::string_view name, std::string_view value) {
  Cursor cursor{.name = std::string(name)};
  try {
    const Json json = parse_stored_json(value, cursor_format);
    cursor.branch = text_at(json, "branch");
    cursor.moved_ms = parse_instant(text_at(json, "moved_at")).transform(&Instant::epoch_ms);
    if (const auto id = optional_text_at(json, "snapshot_id")) {
      cursor.snapshot_id = parse_integer(*id);
      if (!cursor.snapshot_id) fail_invalid("'{}' is not a snapshot id", *id);
    }
    cursor.output_end_id = optional_text_at(json, "output_end_id").and_then(parse_integer);
    measure_lag(table, cursor);
  } catch (const Error& error) {
    cursor.is_readable = false;
    cursor.problem = fmt::format("its property cannot be read ({})", error.what());
  }
  return cursor;
}

}  // namespace

std::string cursor_key(std::string_view name) {
  return std::string(table_property::cursor_prefix).append(name);
}

std::string format_cursor(const Cursor& cursor) {
  Json json = start_stored_json(cursor_format);
  json["branch"] = cursor.branch;
  json["snapshot_id"] = cursor.snapshot_id ? Json(std::to_string(*cursor.snapshot_id)) : Json();
  if (cursor.output_end_id) json["output_end_id"] = std::to_string(*cursor.output_end_id);
  json["moved_at"] = instant_json(cursor.moved_ms);
  return to_text(json);
}

std::vector<Cursor> read_cursors(const TableMetadata& table) {
  std::vector<Cursor> cursors;
  for (const auto& [key, value] : table.properties) {
    if (key.starts_with(table_property::cursor_prefix))
      cursors.push_back(parse_cursor(table, key.substr(table_property::cursor_prefix.size()), value));
  }
  return cursors;
}

std::optional<Cursor> find_cursor(const TableMetadata& table, std::string_view name) {
  return find_property(table.properties, cursor_key(name)).transform([&](std::string_view value) {
    return parse_cursor(table, name, value);
  });
}

std::vector<const Snapshot*> snapshots_needed_by(const TableMetadata& table, const Cursor& cursor) {
  if (!cursor.is_readable) return snapshots_by_age(table);
  std::vector<const Snapshot*> needed;
  if (cursor.problem.empty()) needed = history_of(table, cursor.branch);
  needed.erase(std::ranges::find(needed, cursor.snapshot_id, &Snapshot::id), needed.end());
  if (const Snapshot* own = table.find_snapshot(cursor.snapshot_id)) needed.push_back(own);
  return needed;
}

}  // namespace icekeel::table
