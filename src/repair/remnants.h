#pragma once

// Where rows still lie after they have been deleted.

#include "rows/scan.h"

namespace icekeel {

struct Remnants {
  /// Those with a data file that stores a matching row, deleted or not, or an equality delete of one. Oldest
  /// first.
  std::vector<const Snapshot*> snapshots;
  /// The branches and tags that are at one of those, or keep one in their history.
  std::vector<std::string> refs_at;
  std::vector<std::string> branches_over;
  /// Of main's head: equality delete files that hold keys which match, or which the filter cannot be tried
  /// on.
  std::vector<std::string> equality_deletes;

  /// The other branches whose heads have such files.
  std::vector<std::string> branches_with_keys;
  /// Columns of the filter whose name a dropped column had. Old files store that one too, and it is not
  /// searched.
  std::vector<std::string> reused_names;

  /// Files that hold the rows, and that no expiry removes, since they lie outside the table's folders.
  std::vector<std::string> outside;

  struct Quarantined {
    std::string record_id;
    std::string held_at;
  };
  std::vector<Quarantined> quarantined;
  /// Files that could not be searched, and so may hold the rows.
  std::vector<Error> unreadable;
  /// Nothing if it cannot be told.
  std::optional<bool> keeps_versions;
};

/// Reads every file of every snapshot and of the quarantine that the filter might match, once.
Remnants find_remnants(const Table& table, const Predicate& filter, const SqlEvaluator& evaluate_sql,
                       const RowResources& resources);

}  // namespace icekeel
