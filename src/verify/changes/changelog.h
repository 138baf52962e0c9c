#pragma once

// The rows that a range of commits inserted, deleted and updated, under Spark's column names.

#include "rows/changes/row_diff.h"
#include "verify/changes/change_range.h"

namespace icekeel::verify {

/// What a changelog is to show.
struct ChangelogOptions {
  Schema schema;
  /// Without keys, an update is a delete and an insert.
  std::vector<Field> keys;
  /// Changes that cancel over the whole range are left out.
  bool is_net = false;
};

/// The schema's columns, and then the `changelog_columns`. Throws if the schema has one of those names.
std::vector<Field> columns_of_changelog(const Schema& schema);

/// Calls `consume` for one batch at a time, commit by commit. Within a commit, or with `is_net` within the
/// range, deletes come first.
void read_changelog(const table::Table& table, const ChangeRange& range, const ChangelogOptions& options,
                    const Resources& resources, const std::function<void(const rows::Batch&)>& consume);

}  // namespace icekeel::verify
