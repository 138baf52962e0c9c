#pragma once

// What a table's rows do not show of the changes that it has had: deletes, and any order that it has no
// columns for. It is the journal by which a late change is judged, one for each set of key columns.

#include <unordered_map>

#include "edit/load/destination.h"
#include "edit/merge/order/change_order.h"

namespace icekeel::edit {

/// `partial` is an upsert that left some values as they were.
enum class KeyChange : std::uint8_t { upsert, remove, partial };

struct RememberedKey {
  std::uint64_t hash = 0;
  KeyChange change = KeyChange::upsert;
  std::string order;
};

/// An order value that stands for several. If it is empty they had no order among them, and it stands for
/// any.
using OrderBound = std::optional<std::string>;

enum class RecordedWrite : std::uint8_t { merge, overwrite_some, overwrite_all };

struct MergeEntry {
  RecordedWrite write = RecordedWrite::merge;
  std::uint64_t order_identity = 0;
  /// Of the changes that it applied.
  OrderBound least;
  OrderBound greatest;
  /// The greatest among the keys that it no longer has.
  OrderBound forgotten_upserts;
  OrderBound forgotten_deletes;
  std::vector<RememberedKey> keys;
};

std::string write_merge_entry(const MergeEntry& entry);
MergeEntry parse_merge_entry(std::string_view contents);

/// Its arguments must outlive it. The const functions are safe from many threads.
class MergeRecord {
 public:
  MergeRecord(const Destination& destination, const std::vector<int>& key_ids, const ChangeOrder& order,
              bool forgets);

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
  /// Whether it may have applied one that is not before this order.
  bool reaches(std::string_view order) const;
  /// Whether this order is before the latest that has been applied.
  bool is_behind(std::string_view order) const;

  /// For each change that the merge applies.
  void remember(std::uint64_t key_hash, KeyChange change, std::string_view order);
  /// With what has been remembered, within the limit. Nothing if there is nothing new.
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
