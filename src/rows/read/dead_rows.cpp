#include "rows/read/dead_rows.h"

#include <arrow/array/array_primitive.h>

#include <algorithm>
#include <ranges>

#include "format/metadata_columns.h"

namespace icekeel {
namespace {

bool has_equality_deletes(const ScanTask& task) {
  return !task.deletes.equality.empty() || !task.deletes.global_equality.empty();
}

/// Keys are guessed to take three times their stored size, and a map that is growing holds its old half too.
double key_bytes(const ScanTask& task, const ScanPlanner& planner) {
  constexpr double bytes_per_key = 48;
  double bytes = 0;
  for (const auto deletes : {task.deletes.equality, task.deletes.global_equality}) {
    for (const std::uint32_t index : deletes) {
      const ContentFile& file = planner.delete_file(index).file;
      bytes += (bytes_per_key * static_cast<double>(file.record_count)) +
               (3 * static_cast<double>(file.size_bytes));
    }
  }
  return 1.5 * bytes;
}

Positions unread_rows(const Table& table, const ScanTask& task, DeleteLoader& deletes) {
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

std::vector<Positions> find_dead_rows(const Table& table, TableReader& reader,
                                      std::span<const ScanTask> tasks, Workers& workers,
                                      std::int64_t memory_bytes) {
  double most_bytes = 0;
  for (const ScanTask& task : tasks) most_bytes = std::max(most_bytes, key_bytes(task, reader.planner));
  constexpr std::int64_t most_passes = 1024;
  const auto passes =
      std::min(to_whole(most_bytes / static_cast<double>(std::max(memory_bytes, mib))) + 1, most_passes);

  const std::vector<ScanTask> opened(std::from_range, tasks | std::views::filter(has_equality_deletes));
  const auto has_own_deletes = [](const ScanTask& task) { return !task.deletes.targeted.empty(); };
  const bool only_waits = opened.empty() && std::ranges::any_of(tasks, has_own_deletes);
  Workers& readers = only_waits ? request_workers(table, workers) : workers;

  std::vector<Positions> dead(tasks.size());
  for (std::int64_t pass = 0; pass < passes; ++pass) {
    DeleteLoader share(table, reader.planner, memory_bytes,
                       {static_cast<std::uint64_t>(pass), static_cast<std::uint64_t>(passes)});
    DeleteLoader& deletes = passes == 1 ? reader.deletes : share;
    const ReadAhead ahead = read_ahead(table, opened);
    readers.map_in_order(
        tasks.size(),
        [&](std::size_t i) {
          if (has_equality_deletes(tasks[i])) return unread_rows(table, tasks[i], deletes);
          return pass == 0 ? reader.deletes.positions_for(tasks[i]) : Positions();
        },
        [&](std::size_t i, const Positions& found) { dead[i].add_all(found); });
  }
  return dead;
}

}  // namespace icekeel
