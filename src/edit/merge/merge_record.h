#pragma once

// The merge record keeps what a table's rows do not show about earlier changes: deletes, and any order that
// the table has no columns for. It is the journal against which a late change is classified. There is one
// record for each set of key columns.

#include <unordered_map>

#include "edit/load/destination.h"
#include "edit/merge/order/change_order.h"

namespace icekeel::edit {

/// What a merge did to a key. `partial` is an upsert that left some values as they were.
enum class KeyChange : std::uint8_t { upsert, remove, partial };

/// The last change that a merge applied to one key.
struct RememberedKey {
  std::uint64_t hash = 0;
  KeyChange change = KeyChange::upsert;
  std::string order;
};

/// An order value that bounds several others. If it is empty, those values had no order among them, and it
/// may stand for any value.
using OrderBound = std::optional<std::string>;

/// The kind of write that a merge record entry describes.
enum class RecordedWrite : std::uint8_t { merge, overwrite_some, overwrite_all };

/// What one commit added to a merge record.
struct MergeEntry {
  RecordedWrite write = RecordedWrite::merge;
  std::uint64_t order_identity = 0;
  /// The range of the order values of the changes that the commit applied.
  OrderBound least;
  OrderBound greatest;
  /// The greatest order values among the keys that were dropped from the entry.
  OrderBound forgotten_upserts;
  OrderBound forgotten_deletes;
  std::vector<RememberedKey> keys;
};

std::string write_merge_entry(const MergeEntry& entry);
MergeEntry parse_merge_entry(std::string_view contents);

/// A table's record of earlier merges on one set of key columns. The constructor's arguments must outlive it.
/// The const functions are thread-safe.
class MergeRecord {
 public:
  MergeRecord(const Destination& destination, const std::vector<int>& key_ids, const ChangeOrder& order,
              bool forgets);

  /// The latest remembered change of a key, over all the entries that count.
  struct LastChange : RememberedKey {
    /// It was merged under another order, which cannot be compared with this one.
    bool has_other_order = false;
    /// Part of the table has been overwritten since, perhaps with older rows.
    bool is_overwritten = false;
  };
  /// Null if the key is not remembered.
  const LastChange* find(std::uint64_t key_hash) const;

  /// Whether a change that is not before this order may have been forgotten.
  bool may_have_forgotten(std::string_view order, bool is_delete) const;
  /// Whether an earlier merge may have applied a change with just this order.
  bool may_have_applied(std::string_view order) const;
  /// Whether an earlier merge may have applied a change that is not before this order.
  bool reaches(std::string_view order) const;
  /// Whether this order is before the latest that has been applied.
  bool is_behind(std::string_view order) const;
  /// Whether an earlier merge has recorded how far the feed had come.
  bool has_position() const { return reached_.has_value(); }

  /// Call this for each change that the merge applies.
  void remember(std::uint64_t key_hash, KeyChange change, std::string_view order);
  /// Returns the journal entry for the remembered changes, within the key limit, or nothing if there is
  /// nothing new.
  std::optional<JournalAddition> addition();

 private:
  bool is_within(std::string_view order, const OrderBound& greatest) const;
  void widen(OrderBound& bound, const OrderBound& order, bool is_upper) const;
  void forget_least(MergeEntry& entry, std::size_t kept) const;
  void take_in(const MergeEntry& entry);
  void fold_oldest(std::vector<MergeEntry>& entries);

  const ChangeOrder& order_;
  std::size_t max_keys_;
  JournalAddition addition_;
  std::unordered_map<std::uint64_t, LastChange> last_changes_;
  /// The bounds of all the entries that count, and the greatest order since the last overwrite.
  MergeEntry whole_;
  OrderBound reached_;
  MergeEntry own_;
};

/// The entries that tell each of the table's merge records of an overwrite.
std::vector<JournalAddition> records_of_overwrite(const Destination& destination, bool is_whole);

}  // namespace icekeel::edit
