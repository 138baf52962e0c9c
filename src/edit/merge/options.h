#pragma once

#include <string>
#include <vector>

#include "format/values/types.h"
#include "input/options.h"

namespace icekeel::edit {

/// How to decide which of two files is later, when their changes tie.
enum class FileOrder : std::uint8_t { name, time, arguments };
/// What to do with a change that may be older than what the table has already received.
enum class OldChanges : std::uint8_t { skip, apply };

/// The options of a merge.
struct MergeOptions {
  /// Primitive columns outside lists and maps. A null in one part of a key equals a null.
  std::vector<std::string> keys;
  std::string delete_when;
  /// Each a column or an SQL expression.
  std::vector<std::string> order_by;
  /// For dates in text terms of the order.
  std::optional<input::DateOrder> date_order;
  /// Without these two, such changes are refused.
  std::optional<FileOrder> file_order;
  std::optional<OldChanges> old_changes;
  /// The feed has started again, so what earlier merges recorded no longer counts.
  bool forgets_order = false;
  /// Treats missing columns as null. Otherwise every change except a delete must give every column.
  bool nulls_missing_columns = false;
  /// Of several rows with a change's key, the one with the lowest row id is updated and the rest are deleted.
  bool keeps_one_row_per_key = false;

  /// The feed is the output of `icekeel changes`, whose own columns the table does not store.
  bool is_changelog = false;
  /// The changelog's own columns give the deletes and the order, so the table is meant to equal its source.
  bool follows_source = false;
  /// The changelog starts after the source's first commit, so the table must already equal the source at that
  /// point.
  bool starts_mid_history = false;
  /// What the merge's summary records for `follow_changelog_files`.
  std::optional<std::string> last_changelog_file;

  /// Sets `is_changelog`, and unless they are given, the deletes and the order that such a feed has.
  void take_changelog();

  /// Whether `order_by` may use this top-level column.
  bool orders_by(const Field& column) const;
  /// Whether `order_by` or `delete_when` may use this top-level column.
  bool names(const Field& column) const;
};

/// The terms of a list that is separated by commas, but for those in brackets or quotes.
std::vector<std::string> split_terms(std::string_view list);

}  // namespace icekeel::edit
