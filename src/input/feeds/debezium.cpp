#include "input/feeds/debezium.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace icekeel::input {
namespace {

/// The fields of an event's `source`. The flattened form has each as __NAME or __source_NAME, if at all.
class EventSource {
 public:
  EventSource(const Cell& payload, bool is_flattened)
      : object_(is_flattened ? &payload : member_of(&payload, "source")), is_flattened_(is_flattened) {}

  std::string_view text(std::string_view name) const {
    for (const Cell* member = object_ == nullptr ? nullptr : object_->first();
         member != nullptr && member != object_->next(); member = member->next()) {
      if (!member->key.ends_with(name) || member->kind == CellKind::null) continue;
      const std::string_view prefix = member->key.substr(0, member->key.size() - name.size());
      // __ts_ms is when the connector saw the change, not when it was made.
      if (is_flattened_ ? prefix == "__source_" || (prefix == "__" && name != "ts_ms") : prefix.empty())
        return member->text;
    }
    return {};
  }
  std::optional<std::int64_t> number(std::string_view name) const { return parse_integer(text(name)); }

 private:
  const Cell* object_;
  bool is_flattened_;
};

/// A transaction that was in progress during Debezium's snapshot has changes earlier in the log, so the last
/// commit's position counts too. `sequence` holds that position and the change's own, as
/// "[\"24023128\",\"24023256\"]".
std::optional<std::string> postgres_position(const EventSource& source, bool is_streamed) {
  std::string sequence(source.text("sequence"));
  std::erase_if(sequence, [](char c) { return c == '[' || c == ']' || c == '"' || c == ' '; });
  const std::vector<std::string> parts = split(sequence, ',');
  const auto lsn = source.number("lsn").or_else(
      [&] { return parts.size() == 2 ? parse_integer(parts[1]) : std::nullopt; });
  if (!lsn) return std::nullopt;
  const std::int64_t last_commit = parts.size() == 2 ? parse_integer(parts[0]).value_or(0) : 0;
  return make_position(LogKind::postgres, {std::max(last_commit, *lsn), is_streamed ? 1 : 0, *lsn});
}

std::string position_of(const EventSource& source, bool is_streamed) {
  if (auto position = postgres_position(source, is_streamed)) return *std::move(position);
  if (const auto offset = source.number("pos"); offset && !source.text("file").empty()) {
    const std::string_view file = source.text("file");
    return make_position(LogKind::binlog, {parse_integer(file.substr(file.rfind('.') + 1)).value_or(0),
                                           *offset, is_streamed ? 1 : 0, source.number("row").value_or(0)});
  }
  // These are hexadecimal, of one width.
  if (const std::string_view commit = source.text("commit_lsn"); !commit.empty()) {
    std::string position =
        make_position(LogKind::sql_server, {}) + lowercase(commit) + lowercase(source.text("change_lsn"));
    position += '\0';
    append_sortable(position, source.number("event_serial_no").value_or(0));
    return position;
  }
  if (const auto scn = source.number("scn"))
    return make_position(LogKind::oracle,
                         {source.number("commit_scn").value_or(*scn), is_streamed ? 1 : 0, *scn});
  const auto time = source.number("ts_ms");
  return time ? make_position(LogKind::commit_time, {*time}) : unknown_position();
}

ChangeKind kind_of_operation(std::string_view operation) {
  if (operation == "c" || operation == "r") return ChangeKind::insert;
  if (operation == "u" || operation.empty()) return ChangeKind::update;
  if (operation == "d") return ChangeKind::remove;
  if (operation != "t") fail_invalid("'{}' is not one of Debezium's operations", operation.substr(0, 20));
  throw Error(
      ErrorKind::unsupported, "the event truncates the table",
      "Merge the events before it, run `icekeel delete --where true`, and then merge those after it.");
}

const Cell* schema_of_member(const Cell* schema, std::string_view name) {
  const Cell* fields = member_of(schema, "fields");
  if (fields == nullptr) return nullptr;
  for (const Cell* field = fields->first(); field != fields->next(); field = field->next()) {
    if (text_at(field, "field") == name) return field;
  }
  return nullptr;
}

bool has_key(const Cell& object, std::string_view key) {
  for (const Cell* member = object.first(); member != object.next(); member = member->next()) {
    if (member->key == key) return true;
  }
  return false;
}

std::string table_of(const EventSource& source) {
  std::vector<std::string> parts;
  for (const std::string_view name : {"db", "schema", "table"}) {
    if (!source.text(name).empty()) parts.emplace_back(source.text(name));
  }
  return join(parts, ".");
}

bool is_wanted_table(const EventSource& source, const std::string& pattern) {
  if (pattern.empty()) return true;
  const std::string table(source.text("table"));
  if (table.empty())
    throw Error(ErrorKind::invalid, "the event does not name its table", "Leave out --source-table.");
  return glob_matches(pattern, table) ||
         glob_matches(pattern, fmt::format("{}.{}", source.text("schema"), table)) ||
         glob_matches(pattern, fmt::format("{}.{}", source.text("db"), table));
}

}  // namespace

void check_same_table(std::string& seen, std::string_view table, const InputOptions& options) {
  if (seen.empty()) seen = table;
  if (table.empty() || table == seen || !options.source_table.empty()) return;
  throw Error(ErrorKind::invalid, fmt::format("the events are of two tables, '{}' and '{}'", seen, table),
              "Say which to take with --source-table.");
}

void DebeziumReader::check_form(bool is_flattened) {
  if (std::exchange(is_flattened_, is_flattened).value_or(is_flattened) == is_flattened) return;
  throw Error(ErrorKind::invalid, "some records are Debezium's envelopes, and others are not",
              "Save only the values of the table's own topic, without keys, heartbeats or schema changes.");
}

bool DebeziumReader::changes_key(const Cell* before, const Cell& after) const {
  if (before == nullptr || before->kind != CellKind::object) return false;
  for (const Cell* old = before->first(); old != before->next(); old = old->next()) {
    const auto is_it = [&](const std::string& key) {
      return key == old->key || loose_name(key) == loose_name(old->key);
    };
    if (old->kind != CellKind::null && old->text != text_at(&after, old->key) &&
        std::ranges::any_of(options_.keys, is_it))
      return true;
  }
  return false;
}

const Cell* DebeziumReader::normalized_row(const Cell& row, const Cell* schema, bool is_flattened) {
  cells_.assign(1, {.kind = CellKind::object});
  std::size_t position = 0;
  for (const Cell* member = row.first(); member != row.next(); member = member->next()) {
    const bool may_be_a_note = is_flattened && member->key.starts_with("__");
    const auto place = places_.at(position++, member->key, [&]() -> std::optional<std::size_t> {
      const auto found = find_named(known_, member->key);
      return found && may_be_a_note && known_[*found].name != member->key ? std::nullopt : found;
    });
    if (may_be_a_note && !place) continue;
    try {
      values_.append(*member, schema_of_member(schema, member->key), place ? &known_[*place].type : nullptr,
                     cells_);
    } catch (Error& error) {
      error.add_context(fmt::format("column '{}'", member->key));
      throw;
    }
  }
  cells_.front().inside = static_cast<std::uint32_t>(cells_.size() - 1);
  return &cells_.front();
}

std::optional<DebeziumEvent> DebeziumReader::read(const Cell& record) {
  const bool has_schema = record.kind == CellKind::object && has_key(record, "schema") &&
                          has_key(record, "payload") && record.first()->next()->next() == record.next();
  const Cell* payload = has_schema ? member_of(&record, "payload") : &record;
  if (payload == nullptr || payload->kind != CellKind::object) {
    if (!hides_deletes_) return std::nullopt;
    throw Error(ErrorKind::invalid, "a tombstone is all that is left of a delete, and it has no key",
                "Set the flattening's delete.tombstone.handling.mode to rewrite, so that deletes are kept.");
  }
  const Cell* schema = has_schema ? member_of(&record, "schema") : nullptr;
  const bool is_flattened =
      !has_key(*payload, "op") ||
      (!has_key(*payload, "source") && !has_key(*payload, "after") && !has_key(*payload, "before"));
  check_form(is_flattened);
  const EventSource source(*payload, is_flattened);
  const std::string_view operation = text_at(payload, is_flattened ? "__op" : "op");
  if (operation == "m" || !is_wanted_table(source, options_.source_table)) return std::nullopt;
  DebeziumEvent event{
      .kind = text_at(payload, "__deleted") == "true" ? ChangeKind::remove : kind_of_operation(operation),
      .position = position_of(source, operation != "r"),
      .table = table_of(source)};
  hides_deletes_ = is_flattened && event.kind != ChangeKind::remove && !has_key(*payload, "__deleted");

  const std::string_view image = event.kind == ChangeKind::remove ? "before" : "after";
  const Cell* row = is_flattened ? payload : member_of(payload, image);
  if (row == nullptr || row->kind != CellKind::object) {
    throw Error(ErrorKind::invalid, fmt::format("the event has no row in '{}'", image),
                "The source must be a relational table with a primary key, or with REPLICA IDENTITY FULL.");
  }
  const auto log = static_cast<LogKind>(event.position.front());
  values_.start_event(log == LogKind::sql_server || log == LogKind::oracle);
  if (const Cell* before = member_of(payload, "before");
      !is_flattened && operation == "u" && changes_key(before, *row)) {
    normalized_row(*before, schema_of_member(schema, "before"), is_flattened);
    replaced_cells_.swap(cells_);
    event.replaced_row = &replaced_cells_.front();
  }
  event.row = normalized_row(*row, is_flattened ? schema : schema_of_member(schema, image), is_flattened);
  return event;
}

}  // namespace icekeel::input
