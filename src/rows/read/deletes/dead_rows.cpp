#include "rows/read/deletes/dead_rows.h"

#include <arrow/array/array_primitive.h>

#include <algorithm>
#include <ranges>

#include "format/metadata_columns.h"

namespace icekeel::rows {
namespace {

Positions unread_rows(const table::Table& table, const table::ScanTask& task, DeleteLoader& deletes) {
  const Selection positions(table.metadata.current_schema(), {position_column()});
  FileScan scan(table, task, positions, deletes);
  Positions dead;
  std::int64_t next = 0;
  while (const auto batch = scan.next()) {
    const auto& live = static_cast<const arrow::Int64Array&>(*batch->columns[0]);
    for (std::int64_t row = 0; row < batch->rows; ++row) {
      if (live.Value(row) != next) dead.add_range(next, live.Value(row));
      next = live.Value(row) + 1;
    }
  }
  scan.refuse_miscount();
  dead.add_range(next, scan.counts().rows_read);
  return dead;
}

}  // namespace

std::vector<Positions> find_dead_rows(const table::Table& table, TableReader& reader,
                                      std::span<const table::ScanTask> tasks, Workers& workers) {
  const std::vector<table::ScanTask> opened(
      std::from_range, tasks | std::views::filter(&table::ScanTask::has_equality_deletes));
  const auto has_own_deletes = [](const table::ScanTask& task) { return !task.deletes.targeted.empty(); };
  const bool only_waits = opened.empty() && std::ranges::any_of(tasks, has_own_deletes);
  const io::ReadAhead ahead = table::read_ahead(table, opened);
  const auto expected = reader.deletes.expect(tasks);
  std::vector<Positions> dead;
  (only_waits ? table::request_workers(table, workers) : workers)
      .map_in_order(
          tasks.size(),
          [&](std::size_t i) {
            return tasks[i].has_equality_deletes() ? unread_rows(table, tasks[i], reader.deletes)
                                                   : reader.deletes.positions_for(tasks[i]);
          },
          [&](std::size_t, Positions found) { dead.push_back(std::move(found)); });
  return dead;
}

}  // namespace icekeel::rows
