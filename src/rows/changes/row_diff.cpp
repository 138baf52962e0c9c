#include "rows/changes/row_diff.h"

#include <arrow/array.h>
#include <arrow/builder.h>

#include <algorithm>
#include <bit>

#include "base/bytes.h"
#include "base/cancellation.h"
#include "base/mutex.h"
#include "format/metadata_columns.h"
#include "rows/arrow_status.h"
#include "rows/digest.h"
#include "rows/sort/sorter.h"
#include "rows/spool.h"
#include "rows/values.h"

namespace icekeel::rows {
namespace {

constexpr Hash128 no_identity{~std::uint64_t{0}, ~std::uint64_t{0}};

/// The schema's columns, `_row_id` and `_pos`.
std::vector<Field> with_place(std::vector<Field> fields) {
  fields.push_back(lineage_columns().front());
  fields.push_back(position_column());
  return fields;
}

template <typename Plain>
ArrayPtr as_binary(std::span<const Plain> items) {
  arrow::BinaryBuilder builder;
  check(builder.Reserve(std::ssize(items)));
  check(builder.ReserveData(static_cast<std::int64_t>(items.size_bytes())));
  for (const Plain& item : items) builder.UnsafeAppend(reinterpret_cast<const char*>(&item), sizeof item);
  return checked(builder.Finish());
}

const arrow::Int64Array& positions_of(const Batch& batch) {
  return static_cast<const arrow::Int64Array&>(*batch.columns.back());
}

RowChange change_of(std::size_t side, bool is_update) {
  return static_cast<RowChange>(side + (is_update ? 2 : 0));
}

}  // namespace

struct RowDiff::Fingerprint {
  Hash128 identity;
  Hash128 content;
  std::int64_t position = 0;
  std::uint32_t file = 0;
  std::uint32_t side = 0;
};

/// Drops most of the rows that were only copied, so that few are left to sort. Each row's hash is added to or
/// taken from one of many sums, and a sum that ends at zero had the same rows on both sides. Thread-safe.
class RowDiff::FingerprintSieve {
 public:
  FingerprintSieve(const RowSides& sides, std::int64_t memory_bytes) {
    const std::int64_t most = memory_bytes / std::int64_t{sizeof(Hash128)};
    std::int64_t rows = 1;
    for (const FileRows& file : sides[0])
      rows += std::clamp<std::int64_t>(file.data.file.record_count, 0, most);
    sums_.resize(std::bit_floor(static_cast<std::size_t>(std::clamp<std::int64_t>(most, 1, 2 * rows))));
  }

  void add(std::span<const Fingerprint> rows) {
    std::vector<Hash128> hashes;
    hashes.reserve(rows.size());
    for (const Fingerprint& row : rows) hashes.push_back(hash_of(row));
    const MutexLock lock(mutex_);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      Hash128& sum = sums_[hashes[i].low & (sums_.size() - 1)];
      sum.high += rows[i].side == 0 ? -hashes[i].high : hashes[i].high;
      sum.low += rows[i].side == 0 ? -hashes[i].low : hashes[i].low;
    }
    spool_.add({{reinterpret_cast<const char*>(rows.data()), rows.size_bytes()}});
  }

  /// Visits every row that may have changed, and the copied rows that share a sum with one.
  void for_each_left(const std::function<void(const Fingerprint&)>& visit) {
    const MutexLock lock(mutex_);
    std::vector<bool> is_uneven;
    is_uneven.reserve(sums_.size());
    for (const Hash128& sum : std::exchange(sums_, {})) is_uneven.push_back(sum != Hash128());
    spool_.for_each([&](const Spool::Record& record) {
      check_cancelled();
      for (std::size_t at = 0; at < record.bytes.size(); at += sizeof(Fingerprint)) {
        const auto row = load<Fingerprint>(record.bytes.substr(at));
        if (is_uneven[hash_of(row).low & (is_uneven.size() - 1)]) visit(row);
      }
    });
  }

 private:
  static Hash128 hash_of(const Fingerprint& row) {
    if (row.identity == no_identity) return row.content;
    const std::array both = {row.identity, row.content};
    return hash128({reinterpret_cast<const char*>(both.data()), sizeof both});
  }

  Mutex mutex_;
  std::vector<Hash128> sums_;
  Spool spool_;
};

/// Groups the fingerprints that are equal in one member. Each group is in the order of the rows.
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
    const auto end_group = [&] {
      std::ranges::sort(group, {},
                        [](const Fingerprint& row) { return std::tuple(row.side, row.file, row.position); });
      visit(group);
      group.clear();
    };
    sorter_.finish([&](const Batch& batch) {
      for (std::int64_t row = 0; row < batch.rows; ++row) {
        const auto fingerprint =
            load<Fingerprint>(static_cast<const arrow::BinaryArray&>(*batch.columns[0]).GetView(row));
        if (!group.empty() && group.front().*key_ != fingerprint.*key_) end_group();
        group.push_back(fingerprint);
      }
    });
    if (!group.empty()) end_group();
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
  Sorter sorter_;
  std::vector<Fingerprint> waiting_;
};

RowDiff::RowDiff(const table::Table& table, RowSides sides, const Schema& schema, RowIdentity identity,
                 const Resources& resources)
    : table_(table),
      sides_(std::move(sides)),
      schema_(schema),
      identity_(std::move(identity)),
      resources_(resources),
      selection_(schema, with_place(schema.fields)) {
  if (!sides_[0].empty() && !sides_[1].empty()) compare();
}

void RowDiff::compare() {
  FingerprintSorter by_identity(&Fingerprint::identity, resources_.memory_bytes / 4);
  FingerprintSorter by_content(&Fingerprint::content, resources_.memory_bytes / 4);
  using Rest = std::function<void(const Fingerprint&)>;
  const auto pair_updates = [&](const Rest& rest) {
    by_identity.for_each_group([&](std::span<const Fingerprint> group) {
      if (group.size() != 2 || group[0].side == group[1].side)
        return void(std::ranges::for_each(group, rest));
      if (group[0].content == group[1].content) return;
      for (const Fingerprint& fingerprint : group) mark(fingerprint, /*is_update=*/true);
    });
  };
  const auto cancel_equal = [&](const Rest& rest) {
    by_content.for_each_group([&](std::span<const Fingerprint> group) {
      const auto removed = static_cast<std::size_t>(std::ranges::count(group, 0U, &Fingerprint::side));
      const std::size_t cancelled = std::min(removed, group.size() - removed);
      std::ranges::for_each(group.first(removed).subspan(cancelled), std::cref(rest));
      std::ranges::for_each(group.subspan(removed + cancelled), std::cref(rest));
    });
  };
  const Rest mark_alone = [&](const Fingerprint& row) { mark(row, /*is_update=*/false); };
  const Rest to_identity = [&](const Fingerprint& row) { by_identity.add(row); };
  const Rest to_content = [&](const Fingerprint& row) { by_content.add(row); };

  // A key is part of a row's values, and a row id is not: two rows may swap their values and keep their ids.
  const bool has_keys = !identity_.keys.empty();
  FingerprintSieve sieve(sides_, resources_.memory_bytes / 8);
  for (std::size_t side = 0; side < 2; ++side) {
    changed_[side].resize(sides_[side].size());
    add_fingerprints(side, sieve);
  }
  sieve.for_each_left([&](const Fingerprint& row) {
    (has_keys || row.identity == no_identity ? by_content : by_identity).add(row);
  });
  if (!has_keys) pair_updates(to_content);
  cancel_equal(has_keys ? to_identity : mark_alone);
  if (has_keys) pair_updates(mark_alone);
}

std::vector<Hash128> RowDiff::identities(const Batch& batch) const {
  if (!identity_.keys.empty()) {
    Batch keys{.rows = batch.rows};
    for (const Field& key : identity_.keys)
      keys.columns.push_back(field_values(schema_.fields, batch, key.id));
    return hash_rows(identity_.keys, keys);
  }
  const auto& ids = static_cast<const arrow::Int64Array&>(*batch.columns[schema_.fields.size()]);
  std::vector<Hash128> found(batch.rows, no_identity);
  for (std::int64_t row = 0; identity_.uses_row_ids && row < batch.rows; ++row) {
    // The hash is sorted as bytes, so big-endian order sorts the row ids numerically.
    if (ids.IsValid(row)) found[row] = {std::byteswap(static_cast<std::uint64_t>(ids.Value(row))), 0};
  }
  return found;
}

void RowDiff::add_fingerprints(std::size_t side, FingerprintSieve& sieve) const {
  scan_in_parallel(table_, sides_[side], selection_, resources_, [&](std::size_t file, const Batch& batch) {
    const std::vector<Hash128> contents = hash_rows(schema_.fields, batch);
    const std::vector<Hash128> ids = identities(batch);
    std::vector<Fingerprint> rows;
    rows.reserve(batch.rows);
    for (std::int64_t row = 0; row < batch.rows; ++row) {
      rows.push_back({ids[row], contents[row], positions_of(batch).Value(row),
                      static_cast<std::uint32_t>(file), static_cast<std::uint32_t>(side)});
    }
    sieve.add(rows);
  });
}

void RowDiff::mark(const Fingerprint& fingerprint, bool is_update) {
  changed_[fingerprint.side][fingerprint.file][is_update ? 1 : 0].add(fingerprint.position);
}

std::int64_t RowDiff::count(RowChange change) const {
  const std::size_t side = std::to_underlying(change) % 2;
  const bool is_update = change >= RowChange::update_before;
  std::int64_t rows = 0;
  for (const Changed& changed : changed_[side]) rows += changed[is_update ? 1 : 0].size();
  if (!changed_[side].empty() || is_update) return rows;
  scan_in_order(table_, sides_[side], Selection(schema_, std::vector<Field>()), resources_,
                [&](std::size_t, const Batch& batch) { rows += batch.rows; });
  return rows;
}

void RowDiff::read_side(std::size_t side,
                        const std::function<void(Batch, bool, const FileRows&)>& consume) const {
  const std::vector<FileRows>& all = sides_[side];
  if (changed_[side].empty()) {
    return scan_in_order(table_, all, selection_, resources_,
                         [&](std::size_t file, const Batch& batch) { consume(batch, false, all[file]); });
  }
  std::vector<FileRows> files;
  std::vector<const Positions*> updates;
  for (std::size_t file = 0; file < all.size(); ++file) {
    Positions both;
    for (const Positions& positions : changed_[side][file]) both.add_all(positions);
    if (both.empty()) continue;
    files.push_back(FileRows::only(all[file].data, both, all[file].commit));
    updates.push_back(&changed_[side][file][1]);
  }
  scan_in_order(table_, files, selection_, resources_, [&](std::size_t file, const Batch& batch) {
    const arrow::Int64Array& positions = positions_of(batch);
    const std::vector<std::int64_t> updated =
        updates[file]->between(positions.Value(0), positions.Value(batch.rows - 1) + 1);
    std::array<std::vector<std::int32_t>, 2> rows;
    for (std::int32_t row = 0; row < batch.rows; ++row)
      rows[std::ranges::binary_search(updated, positions.Value(row)) ? 1 : 0].push_back(row);
    for (const std::size_t kind : {0, 1}) {
      if (rows[kind].empty()) continue;
      consume(rows[1 - kind].empty() ? batch : take(batch, rows[kind]), kind == 1, files[file]);
    }
  });
}

void RowDiff::read(const Label& label, const std::function<void(const Batch&)>& consume) const {
  Sorter updates(resources_.memory_bytes / 4);
  for (std::size_t side = 0; side < 2; ++side) {
    read_side(side, [&](Batch rows, bool is_update, const FileRows& file) {
      const ArrayPtr keys = is_update ? as_binary<Hash128>(identities(rows)) : nullptr;
      rows.columns.pop_back();
      Batch shown = label(std::move(rows), change_of(side, is_update), file);
      is_update ? updates.add(std::move(shown), keys) : consume(shown);
    });
  }
  updates.finish(consume);
}

}  // namespace icekeel::rows
