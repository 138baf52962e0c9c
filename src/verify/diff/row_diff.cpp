#include "verify/diff/row_diff.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>

#include <algorithm>

#include "base/bytes.h"
#include "base/mutex.h"
#include "format/metadata_columns.h"
#include "rows/arrow_status.h"
#include "rows/digest.h"
#include "rows/sort/sorter.h"
#include "rows/values.h"

namespace icekeel::verify {
namespace {

constexpr Hash128 no_identity{~std::uint64_t{0}, ~std::uint64_t{0}};

/// The schema's columns, `_row_id` and `_pos`.
std::vector<Field> with_place(std::vector<Field> fields) {
  fields.push_back(lineage_columns().front());
  fields.push_back(position_column());
  return fields;
}

template <typename Plain>
rows::ArrayPtr as_binary(std::span<const Plain> items) {
  arrow::BinaryBuilder builder;
  for (const Plain& item : items)
    rows::check(builder.Append(reinterpret_cast<const char*>(&item), sizeof item));
  return rows::checked(builder.Finish());
}

}  // namespace

struct RowDiff::Fingerprint {
  Hash128 identity;
  Hash128 content;
  std::int64_t position = 0;
  std::uint32_t task = 0;
  std::uint32_t side = 0;
};

/// Groups the fingerprints that are equal in one member. Each group keeps its insertion order.
class RowDiff::FingerprintSorter {
 public:
  FingerprintSorter(Hash128 Fingerprint::* key, std::int64_t memory_bytes)
      : key_(key), sorter_(memory_bytes) {}

  void add(const Fingerprint& fingerprint) {
    waiting_.push_back(fingerprint);
    if (waiting_.size() == 8192) flush();
  }

  void for_each_group(const std::function<void(std::span<const Fingerprint>)>& visit) {
    flush();
    std::vector<Fingerprint> group;
    sorter_.finish([&](const rows::Batch& batch) {
      for (std::int64_t row = 0; row < batch.rows; ++row) {
        const auto fingerprint =
            load<Fingerprint>(static_cast<const arrow::BinaryArray&>(*batch.columns[0]).GetView(row));
        if (!group.empty() && group.front().*key_ != fingerprint.*key_) {
          visit(group);
          group.clear();
        }
        group.push_back(fingerprint);
      }
    });
    if (!group.empty()) visit(group);
  }

 private:
  void flush() {
    if (waiting_.empty()) return;
    std::vector<Hash128> keys;
    for (const Fingerprint& fingerprint : waiting_) keys.push_back(fingerprint.*key_);
    sorter_.add({{as_binary<Fingerprint>(waiting_)}, std::ssize(waiting_)}, as_binary<Hash128>(keys));
    waiting_.clear();
  }

  Hash128 Fingerprint::* key_;
  rows::Sorter sorter_;
  std::vector<Fingerprint> waiting_;
};

RowDiff::RowDiff(const table::Table& table, FileDiff& files, const Schema& schema, std::vector<Field> keys,
                 const Resources& resources)
    : table_(table),
      files_(files),
      schema_(schema),
      keys_(std::move(keys)),
      resources_(resources),
      selection_(schema, with_place(schema.fields)) {
  FingerprintSorter identified(&Fingerprint::identity, resources.memory_bytes / 4);
  FingerprintSorter others(&Fingerprint::content, resources.memory_bytes / 4);
  for (std::size_t side = 0; side < 2; ++side) {
    changed_[side].resize(files[side].tasks.size());
    add_fingerprints(side, identified, others);
  }
  identified.for_each_group([&](std::span<const Fingerprint> group) {
    if (group.size() != 2 || group[0].side == group[1].side) {
      for (const Fingerprint& fingerprint : group) others.add(fingerprint);
    } else if (group[0].content != group[1].content) {
      for (const Fingerprint& fingerprint : group) mark(fingerprint, /*is_update=*/true);
    }
  });
  others.for_each_group([&](std::span<const Fingerprint> group) {
    const std::ptrdiff_t earlier = std::ranges::count(group, 0U, &Fingerprint::side);
    std::ptrdiff_t cancelled = std::min(earlier, std::ssize(group) - earlier);
    const std::uint32_t larger_side = 2 * earlier > std::ssize(group) ? 0 : 1;
    for (const Fingerprint& fingerprint : group) {
      if (fingerprint.side == larger_side && cancelled-- <= 0) mark(fingerprint, /*is_update=*/false);
    }
  });
}

std::vector<Hash128> RowDiff::identities(const rows::Batch& batch) const {
  if (!keys_.empty()) {
    rows::Batch keys{.rows = batch.rows};
    for (const Field& key : keys_) keys.columns.push_back(rows::field_values(schema_.fields, batch, key.id));
    return rows::hash_rows(keys_, keys);
  }
  const auto& ids = static_cast<const arrow::Int64Array&>(*batch.columns[schema_.fields.size()]);
  std::vector<Hash128> found(batch.rows, no_identity);
  for (std::int64_t row = 0; row < batch.rows; ++row) {
    // The hash is sorted as bytes, so big-endian order sorts the row ids numerically.
    if (ids.IsValid(row)) found[row] = {std::byteswap(static_cast<std::uint64_t>(ids.Value(row))), 0};
  }
  return found;
}

void RowDiff::add_fingerprints(std::size_t side, FingerprintSorter& identified,
                               FingerprintSorter& others) const {
  const std::vector<table::ScanTask>& tasks = files_[side].tasks;
  rows::DeleteLoader& deletes = files_[side].reader->deletes;
  const io::ReadAhead ahead = table::read_ahead(table_, tasks);
  const auto expected = deletes.expect(tasks);
  // It guards the two outputs, which are parameters and so cannot be annotated.
  Mutex mutex;
  const auto read_file = [&](std::size_t task) {
    rows::FileScan scan(table_, tasks[task], selection_, deletes);
    while (const auto batch = scan.next()) {
      const std::vector<Hash128> contents = rows::hash_rows(schema_.fields, *batch);
      const std::vector<Hash128> ids = identities(*batch);
      const auto& positions = static_cast<const arrow::Int64Array&>(*batch->columns.back());
      const MutexLock lock(mutex);
      for (std::int64_t row = 0; row < batch->rows; ++row) {
        (ids[row] == no_identity ? others : identified)
            .add({ids[row], contents[row], positions.Value(row), static_cast<std::uint32_t>(task),
                  static_cast<std::uint32_t>(side)});
      }
    }
    return true;
  };
  resources_.workers.map_in_order(tasks.size(), read_file, [&](std::size_t task, bool) {
    resources_.events.progress("comparing rows", task + 1, tasks.size());
  });
}

void RowDiff::mark(const Fingerprint& fingerprint, bool is_update) {
  changed_[fingerprint.side][fingerprint.task][is_update ? 1 : 0].add(fingerprint.position);
}

std::int64_t RowDiff::count(std::size_t side, bool is_update) const {
  std::int64_t rows = 0;
  for (const Changed& changed : changed_[side]) rows += changed[is_update ? 1 : 0].size();
  return rows;
}

std::vector<Field> RowDiff::columns() const {
  std::vector<Field> fields = {{.id = row_spec_id, .name = "_change", .type = {.kind = TypeKind::string}}};
  if (table_.metadata.format_version > 2) fields.push_back(lineage_columns().front());
  fields.append_range(schema_.fields);
  return fields;
}

void RowDiff::read_changed(std::size_t side, std::size_t task,
                           const std::function<void(rows::Batch, bool)>& consume) const {
  const Changed& changed = changed_[side][task];
  if (changed[0].empty() && changed[1].empty()) return;
  const Positions none;
  rows::FileScan scan(table_, files_[side].tasks[task].data, selection_, none);
  while (const auto batch = scan.next()) {
    const std::int64_t first = scan.last_position() + 1 - batch->rows;
    for (const bool is_update : {false, true}) {
      std::vector<std::int32_t> rows;
      for (const std::int64_t position : changed[is_update ? 1 : 0].between(first, first + batch->rows))
        rows.push_back(static_cast<std::int32_t>(position - first));
      if (!rows.empty()) consume(rows::take(*batch, rows), is_update);
    }
  }
}

void RowDiff::read(const std::function<void(const rows::Batch&)>& consume) const {
  constexpr std::array<std::array<const char*, 2>, 2> labels = {
      {{"delete", "update_before"}, {"insert", "update_after"}}};
  rows::Sorter updates(resources_.memory_bytes / 4);
  for (std::size_t side = 0; side < 2; ++side) {
    for (std::size_t task = 0; task < changed_[side].size(); ++task) {
      read_changed(side, task, [&](const rows::Batch& rows, bool is_update) {
        rows::Batch shown{{rows::repeated({.kind = TypeKind::string},
                                          std::string(labels[side][is_update ? 1 : 0]), rows.rows)},
                          rows.rows};
        if (table_.metadata.format_version > 2) shown.columns.push_back(rows.columns[schema_.fields.size()]);
        shown.columns.append_range(std::span(rows.columns).first(schema_.fields.size()));
        is_update ? updates.add(std::move(shown), as_binary<Hash128>(identities(rows))) : consume(shown);
      });
    }
  }
  updates.finish(consume);
}

}  // namespace icekeel::verify
