#include "edit/merge/outcomes.h"

#include <arrow/array.h>
#include <arrow/array/builder_primitive.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "edit/merge/changes/unavailable.h"
#include "rows/arrow_status.h"
#include "rows/digest.h"
#include "rows/nested.h"

namespace icekeel::edit {
namespace {

class BlockResolver {
 public:
  BlockResolver(const ChangeRows& block, std::span<const RowMatch> matches, const OutcomeContext& context)
      : block_(block), context_(context), values_(block.columns(context.fields.size())) {
    if (context.feed.tool() == input::FeedTool::debezium) {
      const std::vector<std::size_t> open = columns_with_unavailable(context.fields, values_);
      open_columns_.insert_range(open);
      for (std::int64_t row = 0; row < block.size(); ++row) open_columns_.insert_range(block.filled(row));
    }
    append_old_rows(matches);
  }

  void resolve(std::int32_t row, std::uint64_t key_hash, std::span<const RowMatch> matches) {
    const KeyedChange change{key_hash, block_.order(row)};
    bool is_applied = matches.empty() && resolve_without_row(row, change);
    for (const RowMatch& match : matches) is_applied = resolve_with_row(row, change, match) || is_applied;
    if (!is_applied) return;
    const bool is_partial =
        std::ranges::any_of(open_columns_, [&](std::size_t column) { return is_open(column, row); }) ||
        !block_.bytes(ChangeNote::filled, row).empty();
    context_.record.remember(key_hash,
                             block_.is_delete(row) ? KeyChange::remove
                             : is_partial          ? KeyChange::partial
                                                   : KeyChange::upsert,
                             change.order);
  }

  rows::Batch finish() {
    check_repeats();
    rows::Batch rows = gather(written_);
    rows.columns.push_back(rows::checked(ids_.Finish()));
    return rows;
  }

 private:
  /// Rows of `values_`, in which an open column may have a source of its own.
  struct Picks {
    std::vector<std::int32_t> rows;
    std::map<std::size_t, std::vector<std::int32_t>> by_column;
  };

  void append_old_rows(std::span<const RowMatch> matches) {
    std::map<std::int32_t, std::vector<std::int32_t>> wanted;
    for (const RowMatch& match : matches) {
      if (match.old_batch >= 0) wanted[match.old_batch].push_back(match.old_row);
    }
    std::vector<rows::Batch> parts = {values_};
    for (auto place = static_cast<std::int32_t>(values_.rows); const auto& [batch, rows] : wanted) {
      parts.push_back(rows::take(context_.old_rows.at(batch), rows));
      for (const std::int32_t row : rows) old_places_[{batch, row}] = place++;
    }
    if (parts.size() > 1) values_ = rows::concatenate(parts);
  }

  bool is_open(std::size_t column, std::int32_t row) const {
    return is_unavailable(context_.fields[column].type, *values_.columns[column], row);
  }

  bool is_same_value(std::size_t column, std::int32_t a, std::int32_t b) const {
    return values_.columns[column]->RangeEquals(a, a + 1, b, *values_.columns[column]);
  }

  /// Where the value of a column comes from. `old` is the table's row, or -1.
  std::int32_t source_of(std::size_t column, std::int32_t row, std::uint64_t key_hash,
                         std::int32_t old) const {
    const bool is_filled = std::ranges::contains(block_.filled(row), column);
    if (is_open(column, row) && !is_filled && old >= 0) return old;
    if (is_open(column, row) &&
        (!context_.options.nulls_missing_columns || context_.fields[column].required)) {
      throw Error(
          ErrorKind::invalid,
          fmt::format("{}: column '{}': Debezium left out its unchanged value, and the table has no row to "
                      "take it from",
                      block_.describe(row, context_.feed), context_.fields[column].name),
          "Merge the row's earlier events first, or set REPLICA IDENTITY FULL in the source. To write "
          "null, pass --null-missing-columns.");
    }
    if (!is_filled || old < 0 || is_same_value(column, row, old) ||
        !context_.classifier.may_be_old({key_hash, block_.bytes(ChangeNote::filled_order, row)}))
      return row;
    if (!context_.options.old_changes)
      refuse_change(ChangeVerdict::partial, block_.describe(row, context_.feed));
    return context_.options.old_changes == OldChanges::apply ? row : old;
  }

  void write(std::int32_t row, std::uint64_t key_hash, std::int32_t old, std::int64_t id) {
    written_.rows.push_back(row);
    for (const std::size_t column : open_columns_)
      written_.by_column[column].push_back(source_of(column, row, key_hash, old));
    rows::check(id < 0 ? ids_.AppendNull() : ids_.Append(id));
  }

  bool resolve_without_row(std::int32_t row, const KeyedChange& change) {
    const ChangeVerdict verdict = context_.classifier.against_no_row(change);
    if (block_.is_delete(row)) return verdict == ChangeVerdict::apply;
    if (verdict > ChangeVerdict::late) refuse_change(verdict, block_.describe(row, context_.feed));
    ++(verdict == ChangeVerdict::late ? context_.counts.late : context_.counts.inserted);
    if (verdict == ChangeVerdict::apply) write(row, change.key_hash, -1, -1);
    return verdict == ChangeVerdict::apply;
  }

  bool resolve_with_row(std::int32_t row, const KeyedChange& change, const RowMatch& match) {
    const std::int32_t old = match.old_batch < 0 ? -1 : old_places_.at({match.old_batch, match.old_row});
    if (match.verdict == ChangeVerdict::apply) {
      const bool is_written = !written_.rows.empty() && written_.rows.back() == row;
      const bool is_removed = block_.is_delete(row) || (is_written && context_.options.keeps_one_row_per_key);
      ++(is_removed ? context_.counts.deleted : context_.counts.updated);
      if (!is_removed) write(row, change.key_hash, old, match.row_id);
      return true;
    }
    ++(match.verdict == ChangeVerdict::late ? context_.counts.late : context_.counts.repeated);
    if (match.verdict == ChangeVerdict::late) return false;
    if (block_.is_delete(row) || old < 0) refuse_change(match.verdict, block_.describe(row, context_.feed));
    ambiguous_rows_.rows.push_back(row);
    for (const std::size_t column : open_columns_)
      ambiguous_rows_.by_column[column].push_back(is_open(column, row) ? old : row);
    ambiguous_.emplace_back(old, match.verdict);
    return false;
  }

  rows::Batch gather(const Picks& picks) const {
    rows::Batch rows = rows::take(values_, picks.rows);
    for (const auto& [column, sources] : picks.by_column) {
      const rows::ArrayPtr taken = rows::take(values_.columns[column], sources);
      rows.columns[column] = rows::null_where(
          taken, [&](std::int64_t row) { return is_unavailable(context_.fields[column].type, *taken, row); });
    }
    return rows;
  }

  /// An ambiguous change is harmless only if the table's row already has the same values.
  void check_repeats() const {
    if (ambiguous_.empty()) return;
    const std::vector<Hash128> wanted = rows::hash_rows(context_.fields, gather(ambiguous_rows_));
    const std::vector<Hash128> found = rows::hash_rows(
        context_.fields, rows::take(values_, std::vector(std::from_range, std::views::keys(ambiguous_))));
    for (std::size_t i = 0; i < ambiguous_.size(); ++i) {
      if (wanted[i] != found[i])
        refuse_change(ambiguous_[i].second, block_.describe(ambiguous_rows_.rows[i], context_.feed));
    }
  }

  const ChangeRows& block_;
  const OutcomeContext& context_;
  /// The block's rows, and then the table's that they need.
  rows::Batch values_;
  std::map<std::pair<std::int32_t, std::int32_t>, std::int32_t> old_places_;
  /// The columns in which Debezium omitted some value.
  std::set<std::size_t> open_columns_;
  Picks written_;
  arrow::Int64Builder ids_;
  Picks ambiguous_rows_;
  /// For each ambiguous change, the table's row and the verdict.
  std::vector<std::pair<std::int32_t, ChangeVerdict>> ambiguous_;
};

}  // namespace

rows::Batch resolve_block(const ChangeRows& block, std::span<const std::uint64_t> key_hashes,
                          std::span<const RowMatch> matches, const OutcomeContext& context) {
  BlockResolver resolver(block, matches, context);
  for (std::int32_t row = 0; row < block.size(); ++row) {
    const auto count = static_cast<std::size_t>(
        std::ranges::find_if(matches, [&](const RowMatch& match) { return match.change != row; }) -
        matches.begin());
    resolver.resolve(row, key_hashes[row], matches.first(count));
    matches = matches.subspan(count);
  }
  return resolver.finish();
}

}  // namespace icekeel::edit
