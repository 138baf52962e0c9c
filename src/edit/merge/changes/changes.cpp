#include "edit/merge/changes/changes.h"

#include <arrow/array.h>

#include <algorithm>

#include "edit/merge/changes/delete_marks.h"
#include "edit/merge/changes/unavailable.h"
#include "input/values/column_builder.h"
#include "rows/sort/sort_keys.h"
#include "rows/sort/sorter.h"
#include "rows/values.h"

namespace icekeel::edit {

std::vector<Field> holders_of(const Schema& schema, const std::vector<int>& ids) {
  std::vector<Field> holders = schema.fields;
  std::erase_if(holders, [&](const Field& field) {
    return std::ranges::none_of(ids,
                                [&](int id) { return find_column({.fields = {field}}, id).has_value(); });
  });
  return holders;
}

void LastChanges::choose_columns() {
  // A delete may give only its key.
  for (Field& field : read_.fields) field.required = false;
  for (const std::string& name : options_.keys)
    key_ids_.push_back(
        with_context("--on", [&] { return primitive_column(schema_, name, /*is_key=*/true).field->id; }));
  key_holders_.insert_range(key_ids_);
  // Sorting the ids lets the merge record recognise a key whatever order its columns were given in.
  key_ids_.assign_range(key_holders_);
  for (const Field& holder : holders_of(read_, key_ids_)) key_holders_.insert(holder.id);
  order_.emplace(options_, read_, schema_, feed_.tool().has_value(), expressions_);
  std::vector<int> needed = key_ids_;
  needed.append_range(order_->field_ids(/*only_stored=*/false));
  if (const auto absent = feed_.absences(holders_of(read_, needed)); !absent.empty())
    throw Error(ErrorKind::invalid, absent.front(), "Every file needs the columns of --on and --order-by.");
}

LastChanges::LastChanges(const Schema& schema, input::Feed& feed, const MergeOptions& options,
                         const Resources& resources)
    : schema_(schema), feed_(feed), options_(options), read_(schema) {
  if (feed.is_empty()) return;
  const FeedColumns columns = with_feed_columns(schema, feed, options, expressions_);
  read_ = columns.schema;
  choose_columns();

  const DeleteMarks deletes(options.delete_when, columns, expressions_);
  SortOrder by_key;
  for (const int id : key_ids_) by_key.fields.push_back({.source_ids = {id}});
  const rows::KeyMaker keys_of = rows::sort_keys(by_key, read_);
  rows::Sorter sorter(resources.memory_bytes / 2);
  const auto add_changes = [&](input::InputRows rows) {
    rows::RowMask is_delete = deletes.mark(rows, feed);
    for (std::size_t row = 0; row < rows.changes.size(); ++row) {
      if (rows.changes[row] == input::ChangeKind::remove) is_delete[row] = 1;
    }
    rows::ArrayPtr orders = order_->of_changes(read_.fields, rows.batch, rows.positions);
    rows::ArrayPtr keys = keys_of(rows.batch);
    const ChangeRows changes(std::move(rows), is_delete, std::move(orders));
    check_keys_and_deletes(changes);
    rows_read_ += changes.size();
    sorter.add(changes.batch(), std::move(keys));
  };
  feed.read(read_.fields, add_changes, key_holders_);
  Winners winners(read_, schema.fields.size(), key_ids_, *order_, options, feed);
  if (options.follows_source) unique_keys_.emplace(read_, key_ids_, *order_, feed);
  sorter.finish([&](const rows::Batch& sorted) {
    if (unique_keys_) unique_keys_->add(ChangeRows(sorted));
    store(winners.add(sorted, /*is_last=*/false));
  });
  if (unique_keys_) unique_keys_->finish();
  store(winners.add({}, /*is_last=*/true));
}

/// A delete needs few columns, but without those it would silently miss its row.
void LastChanges::check_keys_and_deletes(const ChangeRows& changes) const {
  std::vector<rows::ArrayPtr> keys;
  for (const int id : key_ids_) keys.push_back(rows::field_values(read_.fields, changes.batch(), id));
  for (std::int64_t row = 0; row < changes.size(); ++row) {
    const auto refuse = [&](std::string_view cause, const char* next_step) {
      throw Error(ErrorKind::invalid, fmt::format("{}: {}", changes.describe(row, feed_), cause), next_step);
    };
    const auto lacking = static_cast<int>(changes.number(ChangeNote::lacking, row));
    if (changes.is_delete(row) && !options_.nulls_missing_columns && key_holders_.contains(lacking)) {
      refuse(fmt::format("the delete has no value of '{}'", find_column(read_, lacking).value().name()),
             "Give its key. If one part of that is null, and left out, pass --null-missing-columns.");
    }
    if (std::ranges::all_of(keys, [&](const rows::ArrayPtr& part) { return part->IsNull(row); })) {
      refuse("its key is null, which identifies no row",
             "Give it a key, or name other columns with --on. `icekeel load` adds rows that have none.");
    }
    if (const auto term = changes.is_delete(row) ? null_term_of(changes.order(row)) : std::nullopt) {
      refuse(fmt::format("the delete has no value of '{}'", order_->term_name(*term)),
             "It would lose to a change that has one. Order by columns that deletes have too.");
    }
  }
}

void LastChanges::store(const rows::Batch& winners) {
  if (winners.rows == 0) return;
  const ChangeRows last(winners);
  const std::vector<std::size_t> unavailable = feed_.tool() == input::FeedTool::debezium
                                                   ? std::vector<std::size_t>()
                                                   : columns_with_unavailable(schema_.fields, winners);
  for (std::int64_t row = 0; row < last.size(); ++row) {
    if (last.is_delete(row)) continue;
    const std::int64_t lacking =
        options_.nulls_missing_columns ? input::no_field : last.number(ChangeNote::lacking, row);
    if (const auto column =
            lacking == input::no_field ? std::nullopt : find_column(schema_, static_cast<int>(lacking))) {
      throw Error(
          ErrorKind::invalid,
          fmt::format("the column '{}' is not in {}", column->name(), last.describe(row, feed_)),
          "A change replaces the whole row, so its value would be lost. If that is meant, or the feed "
          "leaves out nulls, pass --null-missing-columns.");
    }
    for (const std::size_t i : unavailable) {
      if (!is_unavailable(schema_.fields[i].type, *winners.columns[i], row)) continue;
      throw Error(ErrorKind::invalid,
                  fmt::format("{}: column '{}': it holds Debezium's placeholder for an unchanged value",
                              last.describe(row, feed_), schema_.fields[i].name),
                  "With --feed debezium, the row keeps its old value.");
    }
    for (std::size_t i = 0; i < schema_.fields.size(); ++i) {
      if (!schema_.fields[i].required || winners.columns[i]->IsValid(row)) continue;
      with_context(fmt::format("{}: column '{}'", last.describe(row, feed_), schema_.fields[i].name),
                   input::refuse_null);
    }
  }
  rows::Batch kept = last.columns(schema_.fields.size());
  kept.columns.append_range(std::span(winners.columns).last(change_notes));
  store_.add(kept);
}

}  // namespace icekeel::edit
