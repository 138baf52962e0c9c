#pragma once

// Decides whether a key's last change in a feed is also later than every change that the table has already
// received.

#include "edit/merge/merge_record.h"

namespace icekeel::edit {

/// The classification of a change. From `tie` on, the verdict is ambiguous: the change may or may not be the
/// later one. That is harmless if applying it would change nothing.
enum class ChangeVerdict : std::uint8_t {
  apply,
  late,
  tie,
  forgotten,
  other_order,
  overwritten,
  partial,
  reloaded
};

/// The key hash and order value of one change.
struct KeyedChange {
  std::uint64_t key_hash = 0;
  std::string_view order;
};

/// A classifier of changes as new, late or ambiguous. The constructor's arguments must outlive it.
/// Thread-safe.
class ChangeClassifier {
 public:
  ChangeClassifier(const MergeRecord& record, const ChangeOrder& order, const MergeOptions& options)
      : record_(record), order_(order), options_(options) {}

  /// Classifies a change against the table's row with the same key. Throws if their orders cannot be
  /// compared.
  ChangeVerdict against_row(const KeyedChange& change, std::string_view row_order) const;
  /// Classifies a change whose key has no row in the table.
  ChangeVerdict against_no_row(const KeyedChange& change) const;
  /// Whether the table has had a change of the key that may be later than this order.
  bool may_be_old(const KeyedChange& change) const;
  /// Whether any verdict but `apply` and `late` is possible.
  bool may_be_ambiguous(const KeyedChange& change) const;

 private:
  ChangeVerdict by_last_change(const KeyedChange& change, const MergeRecord::LastChange& last) const;
  ChangeVerdict as_user_says(ChangeVerdict verdict, const KeyedChange& change) const;

  const MergeRecord& record_;
  const ChangeOrder& order_;
  const MergeOptions& options_;
};

/// Throws the error for an ambiguous change that would alter the table. `place` is the change's file and
/// line.
[[noreturn]] void refuse_change(ChangeVerdict verdict, const std::string& place);

}  // namespace icekeel::edit
