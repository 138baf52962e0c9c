#include "edit/merge/changes/winners.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/bytes.h"
#include "edit/merge/changes/unavailable.h"
#include "edit/merge/order/text_order.h"
#include "rows/digest.h"
#include "rows/values.h"

namespace icekeel::edit {
namespace {

/// The limit on tied changes of one key. Up to this many are kept, since a later change may still supersede
/// them all.
constexpr std::size_t max_candidates = 64;

}  // namespace

rows::RowKeys keys_in(const std::vector<Field>& fields, const rows::Batch& batch,
                      const std::vector<int>& ids) {
  std::vector<rows::ArrayPtr> columns;
  for (const int id : ids) columns.push_back(rows::field_values(fields, batch, id));
  return rows::RowKeys(columns, batch.rows);
}

void refuse_tie(const std::string& cause) {
  throw Error(ErrorKind::invalid, cause,
              "Add a column to --order-by that tells them apart. Or say which file is the later, with "
              "--file-order name, time or arguments; a later run then wins too.");
}

Winners::Winners(const Schema& read, std::size_t columns, const std::vector<int>& key_ids,
                 const ChangeOrder& order, const MergeOptions& options, const input::Feed& feed)
    : read_(read),
      columns_(std::from_range, std::span(read.fields).first(columns)),
      key_ids_(key_ids),
      order_(order),
      options_(options),
      feed_(feed) {}

std::partial_ordering Winners::compare_files(std::int64_t a, std::int64_t b) const {
  if (!options_.file_order) return std::partial_ordering::equivalent;
  if (options_.file_order == FileOrder::arguments) return a <=> b;
  if (options_.file_order == FileOrder::time)
    return feed_.source(a).modified_ms <=> feed_.source(b).modified_ms;
  return compare_names(feed_.source(a).name, feed_.source(b).name);
}

/// Unordered for a tie that nothing breaks.
std::partial_ordering Winners::compare(const ChangeRows& changes, std::int32_t a, std::int32_t b) const {
  if (const auto order = order_.compare(changes.order(a), changes.order(b)); order != 0) return order;
  const std::int64_t first = changes.number(ChangeNote::input, a);
  const std::int64_t second = changes.number(ChangeNote::input, b);
  if (first == second) return changes.number(ChangeNote::place, a) <=> changes.number(ChangeNote::place, b);
  if (const auto order = compare_files(first, second); order != 0) return order;
  return std::partial_ordering::unordered;
}

/// Returns the changes that no other change is later than. With `with_value_in`, considers only the changes
/// that give that column's value or delete the row.
Winners::Rows Winners::latest_candidates(const ChangeRows& changes, std::int32_t first, std::int32_t end,
                                         std::optional<std::size_t> with_value_in) const {
  Rows candidates;
  for (std::int32_t row = first; row < end; ++row) {
    if (with_value_in && !changes.is_delete(row) &&
        is_unavailable(columns_[*with_value_in].type, *changes.batch().columns[*with_value_in], row))
      continue;
    bool is_beaten = false;
    std::erase_if(candidates, [&](std::int32_t candidate) {
      const auto order = compare(changes, row, candidate);
      is_beaten = is_beaten || order < 0;
      return order >= 0;
    });
    if (!is_beaten) candidates.push_back(row);
    if (candidates.size() > max_candidates) candidates = {only_one(changes, candidates)};
  }
  return candidates;
}

/// Tied candidates may be the same change, repeated in several files.
std::int32_t Winners::only_one(const ChangeRows& changes, const Rows& candidates) const {
  const std::int32_t last = candidates.back();
  if (candidates.size() == 1) return last;
  const std::vector<Hash128> hashes =
      rows::hash_rows(columns_, rows::take(changes.columns(columns_.size()), candidates));
  for (std::size_t i = 0; i + 1 < candidates.size(); ++i) {
    const std::int32_t row = candidates[i];
    const auto both = [&] {
      return fmt::format("{} and {}", changes.describe(row, feed_), changes.describe(last, feed_));
    };
    if (order_.compare(changes.order(row), changes.order(last)) != 0) {
      Error ambiguity = order_.ambiguity_error(changes.order(row), changes.order(last));
      ambiguity.add_context(both());
      throw ambiguity;
    }
    if (changes.is_delete(row) != changes.is_delete(last) ||
        (!changes.is_delete(row) && hashes[i] != hashes.back()))
      refuse_tie(both() + " are different changes of one key, and tie in the order");
  }
  return last;
}

void Winners::keep_for_next_batch(const ChangeRows& changes, std::int32_t first) {
  const auto end = static_cast<std::int32_t>(changes.size());
  std::set<std::int32_t> kept(std::from_range, latest_candidates(changes, first, end));
  for (std::size_t i = 0; i < columns_.size() && feed_.tool() == input::FeedTool::debezium; ++i) {
    if (can_be_unavailable(columns_[i].type)) kept.insert_range(latest_candidates(changes, first, end, i));
  }
  pending_ = rows::take(changes.batch(), Rows(std::from_range, kept));
}

rows::Batch Winners::with_values_filled(const ChangeRows& changes, const Rows& starts,
                                        const Rows& winners) const {
  rows::Batch last = rows::take(changes.batch(), winners);
  if (feed_.tool() != input::FeedTool::debezium) return last;
  std::vector<Value> filled(winners.size(), std::string());
  std::vector<Value> orders = filled;
  for (const std::size_t column : columns_with_unavailable(columns_, last)) {
    Rows givers = winners;
    for (std::size_t i = 0; i < winners.size(); ++i) {
      if (changes.is_delete(winners[i]) ||
          !is_unavailable(columns_[column].type, *changes.batch().columns[column], winners[i]))
        continue;
      const Rows candidates = latest_candidates(changes, starts[i], starts[i + 1], column);
      if (candidates.empty()) continue;
      const std::int32_t giver = only_one(changes, candidates);
      auto& earliest = std::get<std::string>(orders[i]);
      if (earliest.empty() || order_.compare(changes.order(giver), earliest) < 0)
        earliest = changes.order(giver);
      append(std::get<std::string>(filled[i]), static_cast<std::uint32_t>(column));
      // After a delete, the placeholder stays and counts as filled, because the table's old row must not
      // supply the value.
      if (!changes.is_delete(giver)) givers[i] = giver;
    }
    last.columns[column] = rows::take(changes.batch().columns[column], givers);
  }
  last.columns[ChangeRows::index_of(ChangeNote::filled, last)] =
      rows::array_of({.kind = TypeKind::binary}, filled);
  last.columns[ChangeRows::index_of(ChangeNote::filled_order, last)] =
      rows::array_of({.kind = TypeKind::binary}, orders);
  return last;
}

rows::Batch Winners::add(const rows::Batch& sorted, bool is_last) {
  if (!pending_ && sorted.rows == 0) return sorted;
  const ChangeRows changes(!pending_          ? sorted
                           : sorted.rows == 0 ? *pending_
                                              : rows::concatenate(std::array{*pending_, sorted}));
  const rows::RowKeys keys = keys_in(read_.fields, changes.batch(), key_ids_);
  Rows starts = {0};
  for (std::int32_t row = 1; row < changes.size(); ++row) {
    if (keys[row] != keys[row - 1]) {
      starts.push_back(row);
    } else if (!order_.is_given() && !options_.file_order) {
      throw Error(ErrorKind::invalid,
                  fmt::format("{} has the same key as {}", changes.describe(row, feed_),
                              changes.describe(row - 1, feed_)),
                  "Say which change is the later with --order-by COLUMN.");
    }
  }
  if (is_last) {
    starts.push_back(static_cast<std::int32_t>(changes.size()));
  } else {
    keep_for_next_batch(changes, starts.back());
  }
  Rows winners;
  for (const auto [first, end] : std::views::pairwise(starts))
    winners.push_back(end == first + 1 ? first : only_one(changes, latest_candidates(changes, first, end)));
  return with_values_filled(changes, starts, winners);
}

}  // namespace icekeel::edit
