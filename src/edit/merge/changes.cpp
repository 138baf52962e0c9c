#include "edit/merge/changes.h"

#include <arrow/array.h>
#include <arrow/buffer.h>

#include <algorithm>

#include "base/text.h"
#include "edit/definition.h"
#include "format/filter/parser.h"
#include "format/table_change.h"
#include "input/values/column_builder.h"
#include "rows/sort/sorter.h"
#include "rows/values.h"
#include "sql/expressions.h"

namespace icekeel {
namespace {

/// Four columns follow those that were read.
enum class Note : std::uint8_t { place = 1, input, is_delete, lacking };

const std::int64_t* noted(const Batch& batch, Note note) {
  return batch.columns[batch.columns.size() - std::to_underlying(note)]->data()->GetValues<std::int64_t>(1);
}

ArrayPtr longs(std::vector<std::int64_t> values) {
  const std::int64_t count = std::ssize(values);
  return std::make_shared<arrow::Int64Array>(count, arrow::Buffer::FromVector(std::move(values)));
}

Column primitive_column(const Schema& schema, const std::string& name, std::string_view flag) {
  return with_context(flag, [&] {
    const auto place = find_named(schema.fields, name);
    Column column =
        resolve_column(schema, place ? std::vector{schema.fields[*place].name} : split(name, '.'));
    const TypeKind kind = column.field->type.kind;
    const bool is_real = kind == TypeKind::float32 || kind == TypeKind::float64;
    if (column.repeated || kind >= TypeKind::variant || (is_real && flag == "--on")) {
      throw Error(ErrorKind::usage,
                  fmt::format("'{}' is of the type {}, which will not do", column.name(),
                              to_string(column.field->type)),
                  "Use primitive columns outside lists and maps; and for a key, none of floating point.");
    }
    return column;
  });
}

}  // namespace

bool MergeOptions::names(const Field& column) const {
  const std::vector<Field> alone = {column};
  const auto is_it = [&](const std::string& name) {
    return find_named(alone, name) || find_named(alone, name.substr(0, name.find('.')));
  };
  return std::ranges::any_of(order_by, is_it) || !columns_named_in(delete_when, {.fields = alone}).empty();
}

RowKeys keys_in(const std::vector<Field>& fields, const Batch& batch, const std::vector<int>& ids) {
  std::vector<ArrayPtr> columns;
  for (const int id : ids) columns.push_back(field_values(fields, batch, id));
  return RowKeys(columns, batch.rows);
}

void LastChanges::choose_columns(Feed& feed, const MergeOptions& options) {
  // A delete may give only its key.
  for (Field& field : read_.fields) field.required = false;
  int last_id = 0;
  for (const Column& column : all_columns(schema_)) last_id = std::max(last_id, column.field->id);
  if ((!options.delete_when.empty() || !options.order_by.empty()) && feed.may_have_new_columns()) {
    for (Field& column : feed.columns()) {
      if (!options.names(column) || find_named(schema_.fields, column.name)) continue;
      // Feeds quote long offsets, and as text "9" would come after "10".
      if (column.type.kind == TypeKind::string && MergeOptions{.order_by = options.order_by}.names(column) &&
          feed.holds_whole_numbers(column.name))
        column.type = {.kind = TypeKind::decimal, .precision = 38};
      assign_field_ids({&column, 1}, last_id);
      read_.fields.push_back(std::move(column));
    }
  }
  for (const std::string& name : options.keys)
    key_ids_.push_back(primitive_column(schema_, name, "--on").field->id);
  for (const std::string& name : options.order_by)
    order_.fields.push_back({.source_ids = {primitive_column(read_, name, "--order-by").field->id}});
  const auto is_stored = [&](const SortField& field) {
    return find_column(schema_, field.source_ids[0]).has_value();
  };
  stored_order_.fields.assign(order_.fields.begin(), std::ranges::find_if_not(order_.fields, is_stored));
}

LastChanges::LastChanges(const Schema& schema, Feed& feed, const MergeOptions& options,
                         const RowResources& resources)
    : schema_(schema), read_(schema), nulls_missing_columns_(options.nulls_missing_columns) {
  if (feed.is_empty()) return;
  choose_columns(feed, options);
  std::vector<Field> needed;
  for (const Field& field : read_.fields) {
    const auto holds = [&](int id) { return find_column({.fields = {field}}, id).has_value(); };
    const auto orders = [&](const SortField& part) { return holds(part.source_ids[0]); };
    if (std::ranges::any_of(key_ids_, holds) || std::ranges::any_of(order_.fields, orders))
      needed.push_back(field);
  }
  if (const auto absent = feed.absences(needed); !absent.empty())
    throw Error(ErrorKind::invalid, absent.front(), "Every file needs the columns of --on and --order-by.");

  Expressions expressions;
  const Predicate deletes =
      options.delete_when.empty() ? Predicate{.test = Test::never} : with_context("--delete-when", [&] {
        return expressions.parse_filter(options.delete_when, read_);
      });
  fields_to_test(deletes, read_.fields);  // It refuses a metadata column, which a feed lacks.
  SortOrder by_key;
  for (const int id : key_ids_) by_key.fields.push_back({.source_ids = {id}});
  by_key.fields.append_range(order_.fields);
  const KeyMaker keys_of = sort_keys(by_key, read_);
  Sorter sorter(resources.memory_bytes / 2);
  feed.read(read_.fields, [&](InputRows rows) {
    Batch& batch = rows.batch;
    RowMask mask(batch.rows, 1);
    keep_matching(deletes, read_.fields, batch, expressions.evaluator(), mask);
    ArrayPtr keys = keys_of(batch);
    rows_read_ += batch.rows;
    batch.columns.push_back(longs(std::move(rows.lacking)));
    batch.columns.push_back(longs({mask.begin(), mask.end()}));
    batch.columns.push_back(longs(std::vector(batch.rows, static_cast<std::int64_t>(rows.input))));
    batch.columns.push_back(longs(std::move(rows.places)));
    sorter.add(std::move(batch), std::move(keys));
  });
  sorter.finish([&](const Batch& sorted) { keep_last(sorted, feed, !options.order_by.empty()); });
  if (pending_) store(*pending_, feed);
}

void LastChanges::keep_last(const Batch& sorted, const Feed& feed, bool has_order) {
  const Batch batch = pending_ ? concatenate(std::array{*pending_, sorted}) : sorted;
  const RowKeys keys = keys_in(read_.fields, batch, key_ids_);
  std::vector<std::int32_t> last;
  for (std::int32_t row = 0; row + 1 < batch.rows; ++row) {
    if (keys[row] != keys[row + 1]) {
      last.push_back(row);
    } else if (!has_order) {
      const auto place = [&](std::int32_t at) {
        return feed.describe(noted(batch, Note::input)[at], noted(batch, Note::place)[at]);
      };
      throw Error(ErrorKind::invalid, fmt::format("{} has the same key as {}", place(row + 1), place(row)),
                  "Say which change is the later with --order-by COLUMN.");
    }
  }
  pending_ = take(batch, std::array{static_cast<std::int32_t>(batch.rows - 1)});
  if (!last.empty()) store(take(batch, last), feed);
}

void LastChanges::store(const Batch& last, const Feed& feed) {
  const std::int64_t* is_delete = noted(last, Note::is_delete);
  for (std::int64_t row = 0; row < last.rows; ++row) {
    const std::int64_t lacking =
        is_delete[row] != 0 || nulls_missing_columns_ ? no_field : noted(last, Note::lacking)[row];
    if (const auto column =
            lacking == no_field ? std::nullopt : find_column(schema_, static_cast<int>(lacking))) {
      throw Error(
          ErrorKind::invalid,
          fmt::format("the column '{}' is not in {}", column->name(),
                      feed.describe(noted(last, Note::input)[row], noted(last, Note::place)[row])),
          "A change replaces the whole row, so its value would be lost. If that is meant, or the feed "
          "leaves out nulls, pass --null-missing-columns.");
    }
    for (std::size_t i = 0; i < schema_.fields.size() && is_delete[row] == 0; ++i) {
      if (!schema_.fields[i].required || last.columns[i]->IsValid(row)) continue;
      with_context(fmt::format("{}: column '{}'",
                               feed.describe(noted(last, Note::input)[row], noted(last, Note::place)[row]),
                               schema_.fields[i].name),
                   refuse_null);
    }
  }
  Batch kept = last;
  kept.columns.resize(schema_.fields.size());
  kept.columns.push_back(longs({is_delete, is_delete + last.rows}));
  store_.add(kept);
}

LastChanges::Block LastChanges::block(std::size_t index) const {
  Block block{store_.at(index)};
  const auto* is_delete = block.rows.columns.back()->data()->GetValues<std::int64_t>(1);
  for (std::int64_t row = 0; row < block.rows.rows; ++row)
    block.is_delete.push_back(is_delete[row] != 0 ? 1 : 0);
  block.rows.columns.pop_back();
  return block;
}

}  // namespace icekeel
