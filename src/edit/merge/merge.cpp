#include "edit/merge/merge.h"

#include <arrow/array.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cassert>
#include <ranges>

#include "edit/merge/changes/unavailable.h"
#include "edit/merge/key_filter.h"
#include "edit/publish.h"
#include "format/metadata_columns.h"
#include "rows/values.h"
#include "rows/write/ordered_writer.h"
#include "table/upserts.h"
#include "table/write/carry_forward.h"

namespace icekeel::edit {

struct PlannedMerge::KeyPass {
  /// Maps a key to the number of its change within this pass.
  rows::KeyMap by_key;
  /// By change.
  std::vector<std::uint64_t> key_hashes;
  /// The order values of the changes, end to end.
  std::string orders;
  std::vector<std::size_t> order_ends = {0};
  /// By change: Debezium left out some of its values.
  std::vector<bool> is_partial;

  std::size_t memory_bytes() const {
    return by_key.memory_bytes() + orders.size() + (by_key.size() * (sizeof(RowMatch) + 16));
  }
  std::string_view order_of(std::int64_t change) const {
    return std::string_view(orders).substr(order_ends[change], order_ends[change + 1] - order_ends[change]);
  }
};

PlannedMerge::PlannedMerge(const Destination& destination, input::Feed& feed, MergeOptions options,
                           std::optional<WriteMode> mode, const Resources& resources)
    : destination_(destination),
      schema_(destination.table.metadata.current_schema()),
      feed_(feed),
      options_(std::move(options)),
      resources_(resources),
      rules_(row_change_rules(destination.table, "merge", {destination.branch, mode})),
      changes_(schema_, feed, options_, resources),
      targets_(destination.table, destination.branch, search(), resources) {
  refuse_if_gone_backwards();
}

/// A source that has been restored or replaced restarts its positions, and all its changes would be dropped
/// as late.
void PlannedMerge::refuse_if_gone_backwards() const {
  if (counts_.late == 0 || changes_.order().is_stored() || options_.old_changes) return;
  if (options_.follows_source && !is_behind_) {
    throw Error(
        ErrorKind::invalid,
        "some changes are older than those that were merged, so they may be from another table or history",
        "If the source was made again, copy it afresh with `icekeel load --overwrite`. If these files are "
        "only late, pass --old-changes skip.");
  }
  if (!is_behind_) return;
  throw Error(ErrorKind::invalid,
              "the feed's position has gone backwards: every change is before the last of an earlier merge",
              "If these files are late, or were merged before, pass --old-changes skip. If the source has "
              "started again from a lower position, pass --forget-order once.");
}

/// A first merge of the whole history may find any rows, since the table may have been filled by other means.
void PlannedMerge::refuse_second_rows(const ChangeRows& block, std::span<const RowMatch> matches) const {
  const std::optional<UniqueKeys>& keys = changes_.unique_keys();
  if (!keys || !(record_->has_position() || options_.starts_mid_history)) return;
  for (const RowMatch& match : matches) {
    const auto order = keys->first_insert(keys_resolved_ + match.change);
    if (order && !record_->reaches(*order)) refuse_second_row(block.describe(match.change, feed_));
  }
}

std::vector<bool> PlannedMerge::partial_rows(const ChangeRows& block) const {
  std::vector<bool> is_partial(block.size());
  if (feed_.tool() != input::FeedTool::debezium) return is_partial;
  const std::vector<std::size_t> columns = columns_with_unavailable(schema_.fields, block.batch());
  for (std::int64_t row = 0; row < block.size(); ++row) {
    is_partial[row] =
        !block.bytes(ChangeNote::filled, row).empty() || std::ranges::any_of(columns, [&](std::size_t i) {
          return is_unavailable(schema_.fields[i].type, *block.batch().columns[i], row);
        });
  }
  return is_partial;
}

void PlannedMerge::inspect_block(const ChangeRows& block) {
  is_partial_.push_back(partial_rows(block));
  reads_whole_rows_ = reads_whole_rows_ || std::ranges::contains(is_partial_.back(), true);
  if (!changes_.order().is_given()) return;
  const rows::RowKeys keys = keys_in(schema_.fields, block.batch(), changes_.key_ids());
  for (std::int64_t row = 0; row < block.size(); ++row) {
    is_behind_ = is_behind_ && record_->is_behind(block.order(row));
    reads_whole_rows_ =
        reads_whole_rows_ || classifier_->may_be_ambiguous({hash64(keys[row]), block.order(row)});
  }
}

RowSearch PlannedMerge::search() {
  if (changes_.blocks() == 0) return {.filter = {.test = Test::never}};
  record_.emplace(destination_, changes_.key_ids(), changes_.order(), options_.forgets_order);
  classifier_.emplace(*record_, changes_.order(), options_);
  KeyFilter filter(schema_, changes_.key_ids(),
                   std::min<std::size_t>(resources_.memory_bytes / (4 * kib), 250'000));
  for (std::size_t i = 0; i < changes_.blocks(); ++i) {
    const ChangeRows block = changes_.block(i);
    filter.add(block.batch());
    inspect_block(block);
  }
  std::vector<int> ids = changes_.key_ids();
  ids.append_range(changes_.order().field_ids(/*only_stored=*/true));
  searched_.fields = reads_whole_rows_ ? schema_.fields : holders_of(schema_, ids);
  searched_.fields.push_back(lineage_columns().front());

  const Snapshot* head = destination_.head();
  const std::int64_t files = head != nullptr ? head->summary_count("total-data-files").value_or(10'000) : 0;
  return {.filter = filter.by_range(),
          .refine = [this](const table::PlacedFile&, const rows::Batch& batch,
                           rows::RowMask& mask) { match(batch, mask); },
          .refine_columns = searched_.fields,
          .file_filter = filter.by_values(destination_.table.metadata, files),
          .in_passes = [this](const auto& pass) { search_in_passes(pass); }};
}

void PlannedMerge::search_in_passes(const std::function<void(const Predicate&)>& pass) {
  // A growing key map doubles its memory, and the scans need the remainder.
  const auto max_bytes = static_cast<std::size_t>(resources_.memory_bytes / 5);
  for (std::size_t first = 0, end = 0; first < changes_.blocks(); first = end) {
    KeyPass key_pass;
    KeyFilter filter(schema_, changes_.key_ids(), 0);
    while (end < changes_.blocks() && (end == first || key_pass.memory_bytes() < max_bytes)) {
      key_pass.is_partial.append_range(is_partial_[end]);
      const ChangeRows block = changes_.block(end++);
      const rows::RowKeys keys = keys_in(schema_.fields, block.batch(), changes_.key_ids());
      filter.add(block.batch());
      for (std::int64_t row = 0; row < block.size(); ++row) {
        key_pass.by_key.at(keys[row], static_cast<std::int64_t>(key_pass.by_key.size()));
        key_pass.key_hashes.push_back(hash64(keys[row]));
        key_pass.orders += block.order(row);
        key_pass.order_ends.push_back(key_pass.orders.size());
      }
    }
    assert(key_pass.by_key.size() == key_pass.key_hashes.size() && "each key has one last change");
    key_pass_ = &key_pass;
    pass(filter.by_range());
    key_pass_ = nullptr;
    if (!is_resolved_) resolve(first, end, key_pass.key_hashes);
  }
  is_resolved_ = true;
}

void PlannedMerge::match(const rows::Batch& batch, rows::RowMask& mask) {
  const rows::RowKeys keys = keys_in(searched_.fields, batch, changes_.key_ids());
  std::vector<RowMatch> found;
  std::vector<std::int32_t> rows;
  for (std::int32_t row = 0; row < batch.rows; ++row) {
    const std::int64_t* change = key_pass_->by_key.find(keys[row]);
    mask[row] = change != nullptr ? 1 : 0;
    if (change == nullptr) continue;
    found.push_back({*change});
    rows.push_back(row);
  }
  if (found.empty() || is_resolved_) return;
  const rows::Batch matched = rows::take(batch, rows);
  const rows::ArrayPtr orders = changes_.order().of_rows(searched_.fields, matched);
  const auto& ids = static_cast<const arrow::Int64Array&>(*matched.columns[searched_.fields.size() - 1]);
  std::vector<std::int32_t> needed;
  for (std::int32_t i = 0; i < matched.rows; ++i) {
    RowMatch& match = found[i];
    match.row_id = ids.IsValid(i) ? ids.Value(i) : -1;
    match.verdict =
        classifier_->against_row({key_pass_->key_hashes[match.change], key_pass_->order_of(match.change)},
                                 static_cast<const arrow::BinaryArray&>(*orders).GetView(i));
    if (match.verdict != ChangeVerdict::apply) mask[rows[i]] = 0;
    if (reads_whole_rows_ && (match.verdict > ChangeVerdict::late || key_pass_->is_partial[match.change]))
      needed.push_back(i);
  }
  rows::Batch old = rows::take(matched, needed);
  old.columns.resize(searched_.fields.size() - 1);
  const MutexLock lock(mutex_);
  for (std::int32_t row = 0; row < std::ssize(needed); ++row) {
    found[needed[row]].old_batch = static_cast<std::int32_t>(old_rows_.size());
    found[needed[row]].old_row = row;
  }
  if (!needed.empty()) old_rows_.add(old);
  matches_.append_range(found);
}

void PlannedMerge::resolve(std::size_t first_block, std::size_t end_block,
                           std::span<const std::uint64_t> key_hashes) {
  const MutexLock lock(mutex_);
  std::ranges::sort(matches_, {},
                    [](const RowMatch& match) { return std::pair(match.change, match.row_id); });
  const OutcomeContext context{schema_.fields, options_, feed_, *classifier_, old_rows_, *record_, counts_};
  auto match = matches_.begin();
  for (std::int64_t first = 0; const std::size_t index : std::views::iota(first_block, end_block)) {
    const ChangeRows block = changes_.block(index);
    const auto start = match;
    for (; match != matches_.end() && match->change < first + block.size(); ++match) match->change -= first;
    refuse_second_rows(block, {start, match});
    keys_resolved_ += block.size();
    outcomes_.add(resolve_block(block, key_hashes.subspan(first, block.size()), {start, match}, context));
    first += block.size();
  }
  matches_ = {};
}

RowChangeResult PlannedMerge::commit() {
  const table::Table& table = destination_.table;
  if (targets_.rows() != counts_.updated + counts_.deleted)
    fail_invalid("the search found {} rows, and the changes {}", targets_.rows(),
                 counts_.updated + counts_.deleted);
  table::NewFiles files(table);
  table::SnapshotChange change = write_row_change(targets_, rules_, /*update=*/{}, files);

  const bool has_lineage = table.metadata.format_version > 2;
  Schema written = schema_;
  if (has_lineage) written.fields.append_range(lineage_columns());
  rows::OrderedWriter writer(table, files, written, resources_,
                             table::spec_for_new_rows(table, destination_.head()), targets_.merged_traits());
  for (std::size_t i = 0; i < outcomes_.size(); ++i) {
    rows::Batch rows = outcomes_.at(i);
    if (has_lineage) rows.columns.push_back(rows::repeated({.kind = TypeKind::int64}, {}, rows.rows));
    rows.columns.resize(written.fields.size());
    writer.write(rows);
  }
  std::int64_t missing = counts_.inserted + counts_.updated;
  for (table::PlacedFile& placed : writer.finish()) {
    missing -= placed.file.record_count;
    change.added.push_back(std::move(placed));
  }
  if (missing != 0) fail_invalid("the new files are out by {} rows", missing);
  feed_.check_unchanged();

  std::vector<JournalAddition> records;
  if (auto addition = record_ ? record_->addition() : std::nullopt) records.push_back(*std::move(addition));
  // A feed that changes no row must still not be applied again, and its deletes must still win over late
  // upserts.
  const bool is_noted = destination_.bookmark || !records.empty() || options_.last_changelog_file;
  complete_change(change, destination_, std::move(records));
  change.summary[replacing_write_key] = "merge";
  if (options_.last_changelog_file)
    change.summary[table::changelog_file_summary_key] = *options_.last_changelog_file;
  change.summary[merge_keys_key] = fmt::format("{}", fmt::join(changes_.key_ids(), ","));
  if (change.added.empty() && change.removed.empty() && is_noted)
    return {.commit = table::commit_snapshot(table, change, files, resources_)};
  RowChangeResult result = commit_row_change(targets_, std::move(change), files, resources_);
  result.rows_inserted = counts_.inserted;
  return result;
}

}  // namespace icekeel::edit
