#include "edit/merge/merge.h"

#include <arrow/array.h>
#include <arrow/array/builder_primitive.h>

#include <algorithm>

#include "edit/merge/key_filter.h"
#include "edit/publish.h"
#include "format/metadata_columns.h"
#include "rows/arrow_status.h"
#include "rows/values.h"
#include "rows/write/ordered_writer.h"
#include "table/upserts.h"

namespace icekeel {
namespace {

/// By the columns of the order that the table has.
ArrayPtr stored_order_keys(const ChangeOrder& order, const Schema& schema, const Batch& rows) {
  const auto describe = [](std::int64_t) { return std::string("a row of the table"); };
  return order.keys(order.ranks(schema.fields, rows, order.stored_ids().size(), describe));
}

}  // namespace

struct PlannedMerge::Share {
  /// To the number of the change within the share.
  KeyMap by_key;
  /// The sort keys of the changes by the stored order, end to end.
  std::string orders;
  std::vector<std::size_t> order_ends = {0};

  std::size_t memory_bytes() const {
    return by_key.memory_bytes() + orders.size() + (by_key.size() * (sizeof(Match) + 8));
  }
  std::string_view order_of(std::int64_t change) const {
    return std::string_view(orders).substr(order_ends[change], order_ends[change + 1] - order_ends[change]);
  }
};

PlannedMerge::PlannedMerge(const Destination& destination, Feed& feed, const MergeOptions& options,
                           std::optional<WriteMode> mode, const RowResources& resources)
    : destination_(destination),
      schema_(destination.table.metadata.current_schema()),
      feed_(feed),
      resources_(resources),
      rules_(row_change_rules(destination.table, "merge", {destination.branch, mode})),
      changes_(schema_, feed, options, resources),
      targets_(destination.table, destination.branch, search(), resources) {}

RowSearch PlannedMerge::search() {
  if (changes_.blocks() == 0) return {.filter = {.test = Test::never}};
  std::vector<int> ids = changes_.key_ids();
  ids.append_range(changes_.order().stored_ids());
  for (const int id : ids) searched_.fields.push_back(path_to_field(schema_.fields, id).value());
  searched_.fields.push_back(lineage_columns().front());

  KeyFilter filter(schema_, changes_.key_ids(),
                   std::min<std::size_t>(resources_.memory_bytes / (4 * kib), 250'000));
  for (std::size_t i = 0; i < changes_.blocks(); ++i) filter.add(changes_.block(i).rows);
  const Snapshot* head = destination_.head();
  const std::int64_t files = head != nullptr ? head->summary_count("total-data-files").value_or(10'000) : 0;
  return {.filter = filter.by_range(),
          .refine = [this](const PlacedFile&, const Batch& batch, RowMask& mask) { match(batch, mask); },
          .refine_columns = searched_.fields,
          .file_filter = filter.by_values(destination_.table.metadata, files),
          .in_passes = [this](const auto& pass) { search_in_shares(pass); }};
}

void PlannedMerge::search_in_shares(const std::function<void(const Predicate&)>& pass) {
  // Growing takes as much again, and the scans need the rest.
  const auto most_bytes = static_cast<std::size_t>(resources_.memory_bytes / 5);
  for (std::size_t first = 0, end = 0; first < changes_.blocks(); first = end) {
    Share share;
    KeyFilter filter(schema_, changes_.key_ids(), 0);
    while (end < changes_.blocks() && (end == first || share.memory_bytes() < most_bytes)) {
      const Batch rows = changes_.block(end++).rows;
      const RowKeys keys = keys_in(schema_.fields, rows, changes_.key_ids());
      const ArrayPtr orders = stored_order_keys(changes_.order(), schema_, rows);
      filter.add(rows);
      for (std::int64_t row = 0; row < rows.rows; ++row) {
        share.by_key.at(keys[row], static_cast<std::int64_t>(share.by_key.size()));
        share.orders += static_cast<const arrow::BinaryArray&>(*orders).GetView(row);
        share.order_ends.push_back(share.orders.size());
      }
    }
    share_ = &share;
    pass(filter.by_range());
    share_ = nullptr;
    if (!is_resolved_) resolve(first, end);
  }
  is_resolved_ = true;
}

void PlannedMerge::match(const Batch& batch, RowMask& mask) {
  const RowKeys keys = keys_in(searched_.fields, batch, changes_.key_ids());
  std::vector<Match> found;
  std::vector<std::int32_t> rows;
  for (std::int32_t row = 0; row < batch.rows; ++row) {
    const std::int64_t* change = share_->by_key.find(keys[row]);
    mask[row] = change != nullptr ? 1 : 0;
    if (change == nullptr) continue;
    found.push_back({*change});
    rows.push_back(row);
  }
  if (found.empty() || is_resolved_) return;
  const Batch matched = take(batch, rows);
  const ArrayPtr orders = stored_order_keys(changes_.order(), searched_, matched);
  const auto& ids = static_cast<const arrow::Int64Array&>(*matched.columns[searched_.fields.size() - 1]);
  for (std::int64_t i = 0; i < matched.rows; ++i) {
    found[i].row_id = ids.IsValid(i) ? ids.Value(i) : -1;
    found[i].is_later =
        static_cast<const arrow::BinaryArray&>(*orders).GetView(i) > share_->order_of(found[i].change);
    if (found[i].is_later) mask[rows[i]] = 0;
  }
  const std::scoped_lock lock(mutex_);
  matches_.append_range(found);
}

void PlannedMerge::resolve(std::size_t first_block, std::size_t end_block) {
  std::ranges::sort(matches_, {}, [](const Match& match) { return std::pair(match.change, match.row_id); });
  auto match = matches_.begin();
  std::int64_t change = 0;
  for (std::size_t block = first_block; block < end_block; ++block) {
    arrow::Int32Builder indexes;
    arrow::Int64Builder ids;
    const auto write = [&](std::int32_t row, std::int64_t id) {
      check(indexes.Append(row));
      check(id < 0 ? ids.AppendNull() : ids.Append(id));
    };
    const RowMask is_delete = changes_.block(block).is_delete;
    for (std::int32_t row = 0; row < std::ssize(is_delete); ++row, ++change) {
      if (is_delete[row] == 0 && (match == matches_.end() || match->change != change)) {
        ++counts_.inserted;
        write(row, -1);
      }
      for (; match != matches_.end() && match->change == change; ++match) {
        ++(match->is_later ? counts_.late : is_delete[row] != 0 ? counts_.deleted : counts_.updated);
        if (!match->is_later && is_delete[row] == 0) write(row, match->row_id);
      }
    }
    const std::int64_t count = indexes.length();
    outcomes_.add({{checked(indexes.Finish()), checked(ids.Finish())}, count});
  }
  matches_ = {};
}

RowChangeResult PlannedMerge::commit(const CommitContext& context) {
  const Table& table = destination_.table;
  if (targets_.rows() != counts_.updated + counts_.deleted)
    fail_invalid("the search found {} rows, and the changes {}", targets_.rows(),
                 counts_.updated + counts_.deleted);
  NewFiles files(table);
  SnapshotChange change = write_row_change(targets_, rules_, /*update=*/{}, files);

  const bool has_lineage = table.metadata.format_version > 2;
  Schema written = schema_;
  if (has_lineage) written.fields.append_range(lineage_columns());
  OrderedWriter writer(table, files, written, resources_, spec_for_new_rows(table, destination_.head()),
                       targets_.merged_traits());
  for (std::size_t i = 0; i < outcomes_.size(); ++i) {
    const Batch outcome = outcomes_.at(i);
    const auto& indexes = static_cast<const arrow::Int32Array&>(*outcome.columns[0]);
    Batch rows = take(changes_.block(i).rows, {indexes.raw_values(), static_cast<std::size_t>(outcome.rows)});
    if (has_lineage)
      rows.columns.append_range(
          std::array{outcome.columns[1], repeated({.kind = TypeKind::int64}, {}, rows.rows)});
    writer.write(rows);
  }
  std::int64_t missing = counts_.inserted + counts_.updated;
  for (PlacedFile& placed : writer.finish()) {
    missing -= placed.file.record_count;
    change.added.push_back(std::move(placed));
  }
  if (missing != 0) fail_invalid("the new files are out by {} rows", missing);
  feed_.check_unchanged();

  complete_change(change, destination_, files);
  change.summary[replacing_write_key] = "merge";
  // A feed that changed nothing must still not be applied again, after later changes.
  if (change.added.empty() && change.removed.empty() && destination_.bookmark)
    return {.commit = commit_snapshot(table, change, files, context)};
  RowChangeResult result = commit_row_change(targets_, std::move(change), files, context);
  result.rows_inserted = counts_.inserted;
  return result;
}

}  // namespace icekeel
