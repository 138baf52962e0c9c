#include "edit/load/load.h"

#include <algorithm>

#include "edit/merge/changes/unavailable.h"
#include "edit/merge/merge_record.h"
#include "edit/publish.h"
#include "format/metadata_columns.h"
#include "format/unknown_partition.h"
#include "rows/write/ordered_writer.h"
#include "table/upserts.h"

namespace icekeel::edit {
namespace {

void check_only_inserts(const input::InputRows& rows, const std::vector<Field>& fields,
                        const input::Feed& feed) {
  if (rows.changes.empty()) return;
  const std::vector<std::size_t> partial = columns_with_unavailable(fields, rows.batch);
  for (std::int64_t row = 0; row < rows.batch.rows; ++row) {
    const auto lacks_value = [&](std::size_t i) {
      return is_unavailable(fields[i].type, *rows.batch.columns[i], row);
    };
    if (rows.changes[row] == input::ChangeKind::insert && std::ranges::none_of(partial, lacks_value))
      continue;
    throw Error(
        ErrorKind::invalid,
        feed.describe(rows.input, rows.places[row]) + ": it may change a row, and `load` only adds rows",
        "Apply the feed with `icekeel merge`.");
  }
}

}  // namespace

std::int64_t read_matching(input::Feed& feed, const std::vector<Field>& fields, const Predicate& where,
                           const rows::SqlEvaluator& evaluate_sql,
                           const std::function<void(const rows::Batch&)>& consume) {
  rows::fields_to_test(where, fields);  // It refuses a metadata column, which new rows lack.
  std::int64_t count = 0;
  feed.read(fields, [&](const input::InputRows& rows) {
    check_only_inserts(rows, fields, feed);
    rows::RowMask mask(rows.batch.rows, 1);
    rows::keep_matching(where, fields, rows.batch, evaluate_sql, mask);
    if (const auto stray = std::ranges::find(mask, 0); stray != mask.end()) {
      throw Error(
          ErrorKind::invalid,
          feed.describe(rows.input, rows.places[stray - mask.begin()]) + ": the row does not match --where",
          "Running the load again would duplicate the row. Widen --where, or take the row out.");
    }
    count += rows.batch.rows;
    consume(rows.batch);
  });
  return count;
}

PlannedLoad::PlannedLoad(const Destination& destination, input::Feed& feed, const LoadOptions& options,
                         const Resources& resources)
    : destination_(destination),
      feed_(feed),
      resources_(resources),
      overwrite_(options.overwrite),
      rules_(row_change_rules(destination.table, "delete", {destination.branch, WriteMode::copy_on_write})),
      targets_(destination.table, destination.branch, search_for_old_rows(options), resources) {}

RowSearch PlannedLoad::search_for_old_rows(const LoadOptions& options) {
  if (overwrite_ == Overwrite::nothing) return {.filter = {.test = Test::never}};
  if (overwrite_ == Overwrite::partitions) return search_for_partitions();
  filter_ = with_context("--where", [&] {
    return expressions_.parse_filter(options.where, destination_.table.metadata.current_schema());
  });
  return {filter_, expressions_.evaluator()};
}

/// A row under an older spec is replaced too if the current spec would put it in one of the partitions.
RowSearch PlannedLoad::search_for_partitions() {
  const TableMetadata& metadata = destination_.table.metadata;
  const PartitionSpec& spec = metadata.default_spec();
  if (spec.is_unpartitioned())
    throw Error(ErrorKind::usage, "--overwrite-partitions: the table has no partitions",
                "To replace every row, pass --overwrite.");
  const rows::Partitioner of_new_rows(spec, metadata.current_schema());
  read([&](const rows::Batch& batch) {
    for (rows::PartitionRows& group : of_new_rows.split(batch))
      partitions_.insert(std::move(group.partition));
  });

  const auto is_placed = [id = spec.id](const table::PlacedFile& data) {
    return data.spec_id == id && !has_unknown_value(data.file.partition);
  };
  RowSearch search{.may_hold = [this, is_placed](const table::PlacedFile& data) {
    return !is_placed(data) || partitions_.contains(data.file.partition);
  }};
  for (const Field& field : metadata.current_schema().fields) {
    const auto is_source = [&](const PartitionField& part) {
      return path_to_field({field}, part.source_ids.at(0)).has_value();
    };
    if (std::ranges::any_of(spec.fields, is_source)) search.refine_columns.push_back(field);
  }
  search.refine = [this, is_placed, partitioner = rows::Partitioner(spec, {.fields = search.refine_columns})](
                      const table::PlacedFile& data, const rows::Batch& batch, rows::RowMask& mask) {
    for (const rows::PartitionRows& group :
         is_placed(data) ? std::vector<rows::PartitionRows>() : partitioner.split(batch)) {
      if (partitions_.contains(group.partition)) continue;
      for (const std::int32_t row : group.rows) mask[row] = 0;
    }
  };
  return search;
}

std::int64_t PlannedLoad::read(const std::function<void(const rows::Batch&)>& consume) {
  const std::int64_t count = read_matching(feed_, destination_.table.metadata.current_schema().fields,
                                           filter_, expressions_.evaluator(), consume);
  if (count == 0 && overwrite_ == Overwrite::matching) {
    throw Error(ErrorKind::invalid, "the files have no rows, so --overwrite would only delete",
                "If that is meant, use `icekeel delete`.");
  }
  return count;
}

std::int64_t PlannedLoad::dry_run_rows() {
  return read([](const rows::Batch&) {});
}

RowChangeResult PlannedLoad::commit() {
  const table::Table& table = destination_.table;
  table::NewFiles files(table);
  rows::OrderedWriter writer(table, files, table.metadata.current_schema(), resources_,
                             table::spec_for_new_rows(table, destination_.head()), targets_.merged_traits());
  const std::int64_t rows = read([&](const rows::Batch& batch) { writer.write(batch); });
  const std::vector<table::PlacedFile> written = writer.finish();
  std::int64_t missing = rows;
  for (const table::PlacedFile& placed : written) missing -= placed.file.record_count;
  if (missing != 0) fail_invalid("the new files are out by {} rows", missing);
  feed_.check_unchanged();

  table::SnapshotChange change;
  if (overwrite_ != Overwrite::nothing) {
    change = write_row_change(targets_, rules_, /*update=*/{}, files);
    change.summary[replacing_write_key] = "load --overwrite";
  }
  change.added.append_range(written);
  const bool is_whole = overwrite_ == Overwrite::matching && filter_.test == Test::always;
  complete_change(change, destination_,
                  overwrite_ == Overwrite::nothing ? std::vector<JournalAddition>()
                                                   : records_of_overwrite(destination_, is_whole));
  RowChangeResult result = commit_row_change(targets_, std::move(change), files, resources_);
  result.rows_inserted = rows;
  return result;
}

}  // namespace icekeel::edit
