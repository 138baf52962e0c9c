#include "input/feeds/dms.h"

#include <arrow/array.h>

#include <algorithm>

#include "base/calendar.h"
#include "base/error.h"
#include "base/text.h"
#include "input/names.h"
#include "io/location.h"
#include "rows/values.h"

namespace icekeel::input {
namespace {

constexpr const char* dms_operation = "Op";

bool is_dms_operation(std::string_view text) {
  return text == "I" || text == "U" || text == "D";
}

bool is_named_as_full_load(std::string_view file) {
  return io::base_name(file).starts_with("LOAD");
}

bool is_commit_time(std::string_view text) {
  return text.size() >= 19 && parse_instant(text);
}

std::int64_t commit_micros(const Value& time) {
  if (const auto* micros = std::get_if<std::int64_t>(&time)) return *micros;
  const auto* text = std::get_if<std::string>(&time);
  const auto instant = text != nullptr && is_commit_time(*text) ? parse_instant(*text) : std::nullopt;
  if (instant) return (instant->epoch_seconds * micros_per_second) + (instant->nanos / 1000);
  throw Error(ErrorKind::invalid, "the table lacks the row's first column, and that is no commit time",
              "Add the column to the table with `icekeel alter`.");
}

}  // namespace

DmsColumns dms_columns(const std::vector<std::string>& names, const std::vector<Field>& known) {
  DmsColumns own;
  if (!names.empty() && lowercase(names.front()) == "op") own.operation = names.front();
  // A column that was added to the source comes last, so this column cannot be one.
  const std::size_t next = own.operation.empty() ? 0 : 1;
  if (next + 1 < names.size() && !known.empty() && !find_named(known, names[next]))
    own.commit_time = names[next];
  return own;
}

std::optional<std::vector<Field>> dms_fields(const std::vector<std::string>& first_line,
                                             std::string_view file, const std::vector<Field>& known) {
  if (first_line.empty() || lowercase(first_line.front()) == "op") return std::nullopt;
  const bool has_operation = is_dms_operation(first_line.front());
  const auto named = std::ranges::count_if(
      first_line, [&](const std::string& text) { return find_named(known, text).has_value(); });
  if (!has_operation && (known.empty() || 2 * named > std::ssize(known))) return std::nullopt;

  const auto extra = std::ssize(first_line) - std::ssize(known);
  std::vector<Field> fields;
  const auto add = [&](const char* name) {
    fields.push_back({.name = name, .type = {.kind = TypeKind::string}});
  };
  if (has_operation && (extra > 0 || !is_named_as_full_load(file))) add(dms_operation);
  if (extra > std::ssize(fields) && is_commit_time(first_line[fields.size()])) add("__dms_commit_time");
  if (extra != std::ssize(fields)) {
    throw Error(ErrorKind::invalid,
                fmt::format("the file has no header, and {} beside DMS's own; the table has {}",
                            counted(std::ssize(first_line) - std::ssize(fields), "field"), known.size()),
                "Give the table the source's columns, in their order; or set the endpoint's AddColumnName.");
  }
  fields.append_range(known);
  return fields;
}

ChangeKind dms_change(const arrow::Array* operations, std::int64_t row) {
  if (operations == nullptr) return ChangeKind::insert;
  const std::string_view text =
      operations->IsValid(row) ? static_cast<const arrow::BinaryArray&>(*operations).GetView(row) : "";
  if (text == "I" || text == "INSERT") return ChangeKind::insert;
  if (text == "U" || text == "UPDATE") return ChangeKind::update;
  if (text == "D" || text == "DELETE") return ChangeKind::remove;
  fail_invalid("'{}' is not one of DMS's operations, which are I, U and D", text.substr(0, 20));
}

DmsPositions::DmsPositions(std::string_view file, const DmsColumns& columns)
    : is_full_load_(columns.operation.empty() || is_named_as_full_load(file)) {
  const std::string_view name = io::base_name(file);
  const std::string_view stem = name.substr(0, name.find('.'));
  if (stem.size() == 18 && stem[8] == '-') file_time_ = parse_integer(replace_all(stem, "-", ""));
}

std::string DmsPositions::of(const arrow::Array* times, std::int64_t row, std::int64_t place) const {
  // The time is read even where it is not needed, since that proves the column to be DMS's own.
  const auto micros =
      times != nullptr ? std::optional(commit_micros(rows::value_at(*times, row))) : std::nullopt;
  if (is_full_load_) return make_position(LogKind::full_load, {});
  // DMS writes a table's changes in order, whereas all those of one transaction have one time.
  if (file_time_) return make_position(LogKind::file_time, {*file_time_, place});
  return micros ? make_position(LogKind::commit_time, {*micros}) : unknown_position();
}

}  // namespace icekeel::input
