#pragma once

#include "verify/diff/file_diff.h"

namespace icekeel::verify {

/// The rows that differ between two snapshots, as one schema reads them. Its arguments must outlive it.
///
/// Two rows with one identity and other values are an update. Of the rest, equal rows cancel whatever their
/// ids, so moving a row is no change even if its writer kept no lineage.
class RowDiff {
 public:
  /// A row's identity is its values in the top-level columns `keys`; or else its `_row_id`, if it has one.
  RowDiff(const table::Table& table, FileDiff& files, const Schema& schema, std::vector<Field> keys,
          const Resources& resources);

  std::int64_t inserted() const { return count(/*side=*/1, /*is_update=*/false); }
  std::int64_t deleted() const { return count(/*side=*/0, /*is_update=*/false); }
  std::int64_t updated() const { return count(/*side=*/1, /*is_update=*/true); }

  /// `_change`, in version 3 `_row_id`, and the schema's. A change is delete, insert, update_before or
  /// update_after.
  std::vector<Field> columns() const;
  /// Each update's two rows come together.
  void read(const std::function<void(const rows::Batch&)>& consume) const;

 private:
  /// What is sorted in place of a row.
  struct Print;
  class Prints;
  /// By whether they are updates.
  using Changed = std::array<Positions, 2>;

  void take_prints(std::size_t side, Prints& identified, Prints& others) const;
  std::vector<Hash128> identities(const rows::Batch& batch) const;
  void mark(const Print& print, bool is_update);
  std::int64_t count(std::size_t side, bool is_update) const;
  void read_changed(std::size_t side, std::size_t task,
                    const std::function<void(rows::Batch, bool)>& consume) const;

  const table::Table& table_;
  FileDiff& files_;
  const Schema& schema_;
  std::vector<Field> keys_;
  const Resources& resources_;
  rows::Selection selection_;
  /// By side and task.
  std::array<std::vector<Changed>, 2> changed_;
};

}  // namespace icekeel::verify
