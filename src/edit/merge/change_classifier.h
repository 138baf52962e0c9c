#pragma once

// Whether a key's last change in a feed is also later than all that the table has had.

#include "edit/merge/merge_record.h"

namespace icekeel::edit {

/// From `tie` on, the change may or may not be the later. That is harmless if it would change nothing.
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

struct KeyedChange {
  std::uint64_t key_hash = 0;
  std::string_view order;
};

/// Its arguments must outlive it. Safe from many threads.
class ChangeClassifier {
 public:
  ChangeClassifier(const MergeRecord& record, const ChangeOrder& order, const MergeOptions& options)
      : record_(record), order_(order), options_(options) {}

  /// Against a row with its key. Throws if their orders cannot be compared.
  ChangeVerdict against_row(const KeyedChange& change, std::string_view row_order) const;
  /// Where the table has no such row.
  ChangeVerdict against_no_row(const KeyedChange& change) const;
  /// Whether the table has had a change of the key that may be later than this order.
  bool may_be_old(const KeyedChange& change) const;
  /// Whether any verdict but `apply` and `late` is possible.
  bool may_doubt(const KeyedChange& change) const;

 private:
  ChangeVerdict by_last_change(const KeyedChange& change, const MergeRecord::LastChange& last) const;
  ChangeVerdict as_user_says(ChangeVerdict verdict, const KeyedChange& change) const;

  const MergeRecord& record_;
  const ChangeOrder& order_;
  const MergeOptions& options_;
};

/// For a change in doubt that would change the table. `place` is its file and line.
[[noreturn]] void refuse_change(ChangeVerdict verdict, const std::string& place);

}  // namespace icekeel::edit
