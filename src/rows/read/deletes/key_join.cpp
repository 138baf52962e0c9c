#include "rows/read/deletes/key_join.h"

#include <algorithm>
#include <map>

#include "base/hash.h"
#include "rows/read/file_scan.h"
#include "rows/spool.h"

namespace icekeel::rows {
namespace {

constexpr std::size_t spill_partitions = 256;

/// Partitions by the high bits of the hash, since a `KeyMap` uses the low bits.
std::size_t spill_partition_of(std::string_view key) {
  return (hash64(key) >> 32) % spill_partitions;
}

/// Spills each deleted key, with its sequence number.
void spool_deletes(const table::Table& table, std::span<const table::PlacedFile* const> deletes,
                   const EqualityColumns& columns, Spool& keys) {
  for (const table::PlacedFile* placed : deletes) {
    const std::int64_t sequence_number = placed->sequence_number.value();
    for_each_deleted_keys(table, placed->file, columns, [&](const RowKeys& some, std::int64_t count) {
      for (std::int64_t row = 0; row < count; ++row)
        keys.add({some[row], sequence_number}, spill_partition_of(some[row]));
      return true;
    });
  }
}

/// Spills each row's key, with its file's index and its position.
void spool_rows(const table::Table& table, std::span<const table::PlacedFile> data,
                const EqualityColumns& columns, Spool& rows) {
  const Selection selection(table.metadata.current_schema(), columns.fields);
  const Positions none;
  for (std::int64_t file = 0; file < std::ssize(data); ++file) {
    FileScan scan(table, data[file], selection, none);
    while (const auto batch = scan.next()) {
      const RowKeys keys = columns.keys_of(*batch);
      const std::int64_t first = scan.last_position() + 1 - batch->rows;
      for (std::int64_t row = 0; row < batch->rows; ++row)
        rows.add({keys[row], file, first + row}, spill_partition_of(keys[row]));
    }
  }
}

}  // namespace

std::vector<Positions> join_keys_on_disk(const table::Table& table,
                                         std::span<const table::PlacedFile* const> deletes,
                                         std::span<const table::PlacedFile> data, std::size_t memory_bytes) {
  std::map<std::vector<int>, std::vector<const table::PlacedFile*>> by_columns;
  for (const table::PlacedFile* placed : deletes)
    by_columns[equality_columns(table.metadata, placed->file).ids].push_back(placed);

  std::vector<Positions> dead(data.size());
  for (const auto& [ids, files] : by_columns) {
    const EqualityColumns columns = equality_columns(table.metadata, files.front()->file);
    Spool keys(spill_partitions);
    Spool rows(spill_partitions);
    spool_deletes(table, files, columns, keys);
    spool_rows(table, data, columns, rows);
    for (std::size_t spill_partition = 0; spill_partition < spill_partitions; ++spill_partition) {
      KeyMap held;
      const auto match_held = [&] {
        const auto match = [&](const Spool::Record& row) {
          const std::int64_t* deleted_at = held.find(row.bytes);
          if (deleted_at != nullptr && *deleted_at > data[row.first].sequence_number.value())
            dead[row.first].add(row.second);
        };
        if (held.size() > 0) rows.for_each(match, spill_partition);
        held = {};
      };
      const auto hold = [&](const Spool::Record& key) {
        std::int64_t& highest = held.at(key.bytes, key.first);
        highest = std::max(highest, key.first);
        if (held.memory_bytes() > memory_bytes) match_held();
      };
      keys.for_each(hold, spill_partition);
      match_held();
    }
  }
  return dead;
}

}  // namespace icekeel::rows
