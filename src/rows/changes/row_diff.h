#pragma once

#include <array>
#include <functional>
#include <vector>

#include "base/hash.h"
#include "rows/changes/commit_rows.h"

namespace icekeel::rows {

/// What happened to a row.
enum class RowChange : std::uint8_t { remove, insert, update_before, update_after };

/// What makes a removed row and an added row one update.
struct RowIdentity {
  /// Fields outside lists and maps.
  std::vector<Field> keys;
  /// Without keys, rows are matched by their `_row_id`, where they have one.
  bool uses_row_ids = false;
};

/// The difference between removed and added rows, read with one schema. Its arguments must outlive it.
///
/// Equal rows cancel, the earliest first, so a row that was only rewritten is not a change. Two rows with the
/// same identity and different values are an update. Only hashes are sorted, and they spill to disk.
class RowDiff {
 public:
  RowDiff(const table::Table& table, RowSides sides, const Schema& schema, RowIdentity identity,
          const Resources& resources);

  std::int64_t count(RowChange change) const;

  /// Makes the rows to show from a batch of the schema's columns and `_row_id`.
  using Label = std::function<Batch(Batch rows, RowChange change, const FileRows& file)>;

  /// The deletes come first, then the inserts, and then the updates, each with its two rows together.
  void read(const Label& label, const std::function<void(const Batch&)>& consume) const;

 private:
  /// A row's hashes and position, which are sorted instead of the row itself.
  struct Fingerprint;
  class FingerprintSieve;
  class FingerprintSorter;
  /// The changed positions of one file, indexed by whether they are updates.
  using Changed = std::array<Positions, 2>;

  void compare();
  void add_fingerprints(std::size_t side, FingerprintSieve& sieve) const;
  std::vector<Hash128> identities(const Batch& batch) const;
  void mark(const Fingerprint& fingerprint, bool is_update);
  void read_side(std::size_t side,
                 const std::function<void(Batch, bool is_update, const FileRows&)>& consume) const;

  const table::Table& table_;
  RowSides sides_;
  const Schema& schema_;
  RowIdentity identity_;
  const Resources& resources_;
  Selection selection_;
  /// Indexed by side, then by file. Empty if one side has no rows, since all the others are then changes.
  std::array<std::vector<Changed>, 2> changed_;
};

}  // namespace icekeel::rows
