#pragma once

#include "verify/diff/file_diff.h"

namespace icekeel::verify {

/// The rows that differ between two snapshots, read with one schema. Its arguments must outlive it.
///
/// Two rows with the same identity and different values are an update. Among the remaining rows, equal rows
/// cancel whatever their ids, so a row that was only rewritten is not a change, even if its writer kept no
/// row lineage.
class RowDiff {
 public:
  /// A row's identity is its values in the top-level columns `keys`; or else its `_row_id`, if it has one.
  RowDiff(const table::Table& table, FileDiff& files, const Schema& schema, std::vector<Field> keys,
          const Resources& resources);

  std::int64_t inserted() const { return count(/*side=*/1, /*is_update=*/false); }
  std::int64_t deleted() const { return count(/*side=*/0, /*is_update=*/false); }
  std::int64_t updated() const { return count(/*side=*/1, /*is_update=*/true); }

  /// The columns are `_change`, `_row_id` in version 3, and those of the schema. `_change` is delete, insert,
  /// update_before or update_after.
  std::vector<Field> columns() const;
  /// Each update's two rows come together.
  void read(const std::function<void(const rows::Batch&)>& consume) const;

 private:
  /// A row's hashes and position, which are sorted instead of the row itself.
  struct Fingerprint;
  class FingerprintSorter;
  /// The changed positions of one file, indexed by whether they are updates.
  using Changed = std::array<Positions, 2>;

  void add_fingerprints(std::size_t side, FingerprintSorter& identified, FingerprintSorter& others) const;
  std::vector<Hash128> identities(const rows::Batch& batch) const;
  void mark(const Fingerprint& fingerprint, bool is_update);
  std::int64_t count(std::size_t side, bool is_update) const;
  void read_changed(std::size_t side, std::size_t task,
                    const std::function<void(rows::Batch, bool)>& consume) const;

  const table::Table& table_;
  FileDiff& files_;
  const Schema& schema_;
  std::vector<Field> keys_;
  const Resources& resources_;
  rows::Selection selection_;
  /// Indexed by side, then by task.
  std::array<std::vector<Changed>, 2> changed_;
};

}  // namespace icekeel::verify
