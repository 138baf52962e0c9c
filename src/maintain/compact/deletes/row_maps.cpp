#include "maintain/compact/deletes/row_maps.h"

#include <arrow/array.h>
#include <arrow/builder.h>

#include <algorithm>
#include <bit>

#include "base/bytes.h"
#include "format/metadata_columns.h"
#include "rows/arrow_status.h"
#include "rows/sort/sorter.h"
#include "rows/write/encode/variant_shredding.h"

namespace icekeel::maintain {
namespace {

/// An input's number and a position in it, as one number that sorts by both.
std::int64_t input_row(std::size_t input, std::int64_t position) {
  constexpr int position_bits = 40;
  return (static_cast<std::int64_t>(input) << position_bits) + position;
}

std::span<const std::int64_t> numbers_in(const rows::Batch& batch, std::size_t column) {
  return {static_cast<const arrow::Int64Array&>(*batch.columns[column]).raw_values(),
          static_cast<std::size_t>(batch.rows)};
}

/// The numbers of some rows, in the order of the rows' hashes.
class HashOrder {
 public:
  HashOrder(const table::Table& table, std::int64_t memory_bytes)
      : table_(table), schema_(table.metadata.current_schema()), sorter_(memory_bytes) {
    if (table.metadata.format_version > 2) schema_.fields.append_range(lineage_columns());
  }

  /// Each live row is numbered `first` plus its position.
  void add(const table::PlacedFile& file, const Positions& dead, std::int64_t first) {
    std::vector<Field> columns = schema_.fields;
    columns.push_back(position_column());
    const rows::Selection selection(schema_, std::move(columns));
    rows::FileScan scan(table_, file, selection, dead);
    while (const auto batch = scan.next()) {
      const rows::Batch rows = rows::with_canonical_variants(schema_.fields, *batch);
      digest += rows::digest_rows(schema_.fields, rows);
      arrow::BinaryBuilder keys;
      arrow::Int64Builder numbers;
      for (const Hash128& hash : rows::hash_rows(schema_.fields, rows))
        rows::check(keys.Append(reinterpret_cast<const char*>(&hash), sizeof hash));
      for (const std::int64_t position : numbers_in(rows, schema_.fields.size()))
        rows::check(numbers.Append(first + position));
      sorter_.add({{rows::checked(numbers.Finish())}, rows.rows}, rows::checked(keys.Finish()));
    }
  }

  void finish(const std::function<void(const rows::Batch&)>& consume) { sorter_.finish(consume); }

  rows::RowDigest digest;

 private:
  const table::Table& table_;
  Schema schema_;
  rows::Sorter sorter_;
};

/// Adds to `pairs` each row of `inputs` with the row of `outputs` that has the same rank, keyed by the input
/// row.
void zip_by_rank(HashOrder& inputs, HashOrder& outputs, rows::Sorter& pairs) {
  rows::BatchStore ranked;
  outputs.finish([&](const rows::Batch& batch) { ranked.add(batch); });
  rows::Batch current;
  std::size_t next_batch = 0;
  std::int64_t next_row = 0;
  inputs.finish([&](const rows::Batch& batch) {
    arrow::BinaryBuilder keys;
    arrow::Int64Builder numbers;
    for (const std::int64_t row : numbers_in(batch, 0)) {
      if (next_row == current.rows) std::tie(current, next_row) = std::pair(ranked.at(next_batch++), 0);
      rows::check(numbers.Append(numbers_in(current, 0)[next_row++]));
      const std::int64_t big_endian = std::byteswap(row);
      rows::check(keys.Append(reinterpret_cast<const char*>(&big_endian), sizeof big_endian));
    }
    pairs.add({{batch.columns[0], rows::checked(numbers.Finish())}, batch.rows},
              rows::checked(keys.Finish()));
  });
}

}  // namespace

RowMaps::RowMaps(const table::Table& table, const Resources& resources)
    : table_(table),
      sorter_bytes_(std::max(resources.memory_bytes / 8 / resources.workers.threads(), mib)),
      pairing_slots_(resources.workers.threads()) {}

RowMaps::Index RowMaps::pair_rows(const VerifiedGroup& group) {
  pairing_slots_.acquire();
  const std::shared_ptr<void> slot(nullptr, [&](void*) { pairing_slots_.release(); });
  HashOrder inputs(table_, sorter_bytes_);
  HashOrder outputs(table_, sorter_bytes_);
  const io::ReadAhead ahead = table::read_ahead(table_, group.inputs);
  for (std::size_t i = 0; i < group.inputs.size(); ++i)
    inputs.add(group.inputs[i].data, group.dead[i], input_row(i, 0));
  for (const table::PlacedFile& output : group.outputs) outputs.add(output, {}, outputs.digest.rows);
  if (!inputs.digest.has_same_rows(outputs.digest)) {
    throw Error(
        ErrorKind::invalid,
        fmt::format("verification failed: the group of {} no longer has the same rows as its new files",
                    group.inputs.front().data.file.path),
        "These files were left as they were. Run `icekeel check --deep` on the table.");
  }
  rows::Sorter pairs(sorter_bytes_);
  zip_by_rank(inputs, outputs, pairs);
  Index index;
  pairs.finish([&](const rows::Batch& batch) {
    const MutexLock lock(mutex_);
    index.emplace(numbers_in(batch, 0).front(), pairs_.size());
    pairs_.add(batch);
  });
  return index;
}

std::vector<std::int64_t> RowMaps::numbers_of(const VerifiedGroup& group,
                                              const std::vector<Positions>& rows) {
  if (group.outputs.empty()) return {};
  const std::string& name = group.outputs.front().file.path;
  MutexLock lock(mutex_);
  if (!indexes_.contains(name)) {
    lock.unlock();
    Index made = pair_rows(group);
    lock.lock();
    indexes_.emplace(name, std::move(made));
  }
  const Index& index = indexes_.at(name);
  std::vector<std::int64_t> numbers;
  std::optional<std::size_t> loaded;
  rows::Batch pairs;
  for (std::size_t input = 0; input < rows.size(); ++input) {
    rows[input].for_each([&](std::int64_t position) {
      mutex_.assume_held();
      const std::int64_t row = input_row(input, position);
      const auto after = index.upper_bound(row);
      if (after == index.begin()) return;
      if (const std::size_t batch = std::prev(after)->second; std::exchange(loaded, batch) != batch)
        pairs = pairs_.at(batch);
      const auto old_rows = numbers_in(pairs, 0);
      // A delete may name a position past the end of a file whose entry has no count.
      if (const auto found = std::ranges::lower_bound(old_rows, row);
          found != old_rows.end() && *found == row)
        numbers.push_back(numbers_in(pairs, 1)[found - old_rows.begin()]);
    });
  }
  return numbers;
}

}  // namespace icekeel::maintain
