// A merge keeps one row for each key, so it can follow a changelog only while the source does too. Otherwise
// the delete of one of two rows would take the only row.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "edit/merge/changes/change_rows.h"
#include "edit/merge/order/change_order.h"

namespace icekeel::edit {

/// Checks that each key of a changelog is inserted and deleted in turn. The constructor's arguments must
/// outlive it.
class UniqueKeys {
 public:
  UniqueKeys(const Schema& read, const std::vector<int>& key_ids, const ChangeOrder& order,
             const input::Feed& feed)
      : read_(read), key_ids_(key_ids), order_(order), feed_(feed) {}

  /// Takes the changes sorted by key, and then `finish`. Both throw for a key that had two rows at once.
  void add(const ChangeRows& changes);
  void finish();

  /// For the key at this place in the sorted order: the order of its first commit, if it had no row before
  /// that.
  std::optional<std::string_view> first_insert(std::size_t key) const;

 private:
  /// What one commit did to the current key. Files may repeat a commit, so only one file's account counts.
  struct CommitEffect {
    std::int64_t input = 0;
    std::int64_t inserts = 0;
    std::int64_t deletes = 0;
    std::int64_t place = 0;
  };

  const Schema& read_;
  const std::vector<int>& key_ids_;
  const ChangeOrder& order_;
  const input::Feed& feed_;
  std::string key_;
  /// By order.
  std::map<std::string, CommitEffect, std::less<>> commits_;
  std::set<std::string> orders_;
  /// For each key, one of `orders_`, or null.
  std::vector<const std::string*> first_inserts_;
};

/// `place` is the file and row of a change.
[[noreturn]] void refuse_second_row(const std::string& place);

}  // namespace icekeel::edit
