#include "edit/merge/changes.h"

#include <arrow/array.h>
#include <arrow/buffer.h>

#include <algorithm>

#include "base/text.h"
#include "edit/merge/delete_marks.h"
#include "format/filter/parser.h"
#include "input/values/column_builder.h"
#include "rows/sort/sorter.h"
#include "rows/values.h"

namespace icekeel {
namespace {

/// Four columns follow those that were read.
enum class Note : std::uint8_t { place = 1, input, is_delete, lacking };

const std::int64_t* noted(const Batch& batch, Note note) {
  return batch.columns[batch.columns.size() - std::to_underlying(note)]->data()->GetValues<std::int64_t>(1);
}

std::string place_in_feed(const Batch& batch, std::int64_t row, const Feed& feed) {
  return feed.describe(noted(batch, Note::input)[row], noted(batch, Note::place)[row]);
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

RowKeys keys_in(const std::vector<Field>& fields, const Batch& batch, const std::vector<int>& ids) {
  std::vector<ArrayPtr> columns;
  for (const int id : ids) columns.push_back(field_values(fields, batch, id));
  return RowKeys(columns, batch.rows);
}

std::vector<Field> LastChanges::holders_of(const std::vector<int>& ids) const {
  std::vector<Field> holders = read_.fields;
  std::erase_if(holders, [&](const Field& field) {
    return std::ranges::none_of(ids,
                                [&](int id) { return find_column({.fields = {field}}, id).has_value(); });
  });
  return holders;
}

void LastChanges::choose_columns(const MergeOptions& options) {
  // A delete may give only its key.
  for (Field& field : read_.fields) field.required = false;
  for (const std::string& name : options.keys)
    key_ids_.push_back(primitive_column(schema_, name, "--on").field->id);
  key_holders_.insert_range(key_ids_);
  for (const Field& holder : holders_of(key_ids_)) key_holders_.insert(holder.id);
  std::vector<Column> order;
  for (const std::string& name : options.order_by)
    order.push_back(primitive_column(read_, name, "--order-by"));
  order_ = std::make_unique<ChangeOrder>(order, schema_, options.date_order);
}

LastChanges::LastChanges(const Schema& schema, Feed& feed, const MergeOptions& options,
                         const RowResources& resources)
    : schema_(schema), read_(schema), nulls_missing_columns_(options.nulls_missing_columns) {
  if (feed.is_empty()) return;
  Expressions expressions;
  const FeedColumns columns = with_feed_columns(schema, feed, options, expressions);
  read_ = columns.schema;
  choose_columns(options);
  std::vector<int> needed = key_ids_;
  needed.append_range(order_->ids());
  if (const auto absent = feed.absences(holders_of(needed)); !absent.empty())
    throw Error(ErrorKind::invalid, absent.front(), "Every file needs the columns of --on and --order-by.");

  const DeleteMarks deletes(options.delete_when, columns, expressions);
  SortOrder by_key;
  for (const int id : key_ids_) by_key.fields.push_back({.source_ids = {id}});
  const KeyMaker keys_of = sort_keys(by_key, read_);
  Sorter sorter(resources.memory_bytes / 2);
  const auto add_changes = [&](InputRows rows) {
    const RowMask mask = deletes.mark(rows, feed);
    Batch& batch = rows.batch;
    const Batch ranks = order_->ranks(read_.fields, batch, order_->ids().size(), [&](std::int64_t row) {
      return feed.describe(rows.input, rows.places[row]);
    });
    check_deletes(rows, ranks, mask, feed);
    ArrayPtr keys = chained_keys(keys_of, [&](const Batch&) { return order_->keys(ranks); })(batch);
    rows_read_ += batch.rows;
    batch.columns.push_back(longs(std::move(rows.lacking)));
    batch.columns.push_back(longs({mask.begin(), mask.end()}));
    batch.columns.push_back(longs(std::vector(batch.rows, static_cast<std::int64_t>(rows.input))));
    batch.columns.push_back(longs(std::move(rows.places)));
    sorter.add(std::move(batch), std::move(keys));
  };
  feed.read(read_.fields, add_changes, key_holders_);
  sorter.finish([&](const Batch& sorted) { keep_last(sorted, feed); });
  if (pending_) store(*pending_, feed);
}

/// A delete needs few columns, but without those it would miss its row in silence.
void LastChanges::check_deletes(const InputRows& rows, const Batch& ranks, const RowMask& is_delete,
                                const Feed& feed) const {
  for (std::int64_t row = 0; row < rows.batch.rows; ++row) {
    if (is_delete[row] == 0) continue;
    const auto refuse_lack = [&](int id, const char* next_step) {
      throw Error(
          ErrorKind::invalid,
          fmt::format("{}: the delete has no value of '{}'", feed.describe(rows.input, rows.places[row]),
                      find_column(read_, id).value().name()),
          next_step);
    };
    if (const int lacking = static_cast<int>(rows.lacking[row]);
        !nulls_missing_columns_ && key_holders_.contains(lacking))
      refuse_lack(lacking, "Give its key. If that is null, and left out, pass --null-missing-columns.");
    for (std::size_t i = 0; i < ranks.columns.size(); ++i) {
      if (ranks.columns[i]->IsNull(row))
        refuse_lack(order_->ids()[i],
                    "It would lose to a change that has one. Order by columns that deletes have too.");
    }
  }
}

void LastChanges::keep_last(const Batch& sorted, const Feed& feed) {
  const Batch batch = pending_ ? concatenate(std::array{*pending_, sorted}) : sorted;
  const RowKeys keys = keys_in(read_.fields, batch, key_ids_);
  std::vector<std::int32_t> last;
  for (std::int32_t row = 0; row + 1 < batch.rows; ++row) {
    if (keys[row] != keys[row + 1]) {
      last.push_back(row);
    } else if (order_->ids().empty()) {
      throw Error(ErrorKind::invalid,
                  fmt::format("{} has the same key as {}", place_in_feed(batch, row + 1, feed),
                              place_in_feed(batch, row, feed)),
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
          fmt::format("the column '{}' is not in {}", column->name(), place_in_feed(last, row, feed)),
          "A change replaces the whole row, so its value would be lost. If that is meant, or the feed "
          "leaves out nulls, pass --null-missing-columns.");
    }
    for (std::size_t i = 0; i < schema_.fields.size() && is_delete[row] == 0; ++i) {
      if (!schema_.fields[i].required || last.columns[i]->IsValid(row)) continue;
      with_context(fmt::format("{}: column '{}'", place_in_feed(last, row, feed), schema_.fields[i].name),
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
