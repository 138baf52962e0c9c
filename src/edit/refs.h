#pragma once

// Branches and tags.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "table/write/commit.h"

namespace icekeel::edit {

/// What a request does to a ref.
enum class RefAction : std::uint8_t { create, replace, drop };

/// A request to create, replace or drop a branch or tag.
struct RefRequest {
  RefAction action = RefAction::create;
  std::string name;
  /// This is required to create a ref. For other actions it is optional, and must agree with the existing
  /// ref.
  std::optional<bool> is_branch;
  /// A branch, tag, snapshot id or instant. If empty, a new ref starts at main, and an old one stays.
  std::string at;
  /// Drops the limits that are not given below. Otherwise they are kept.
  bool clears_retention = false;
  std::optional<std::int64_t> max_ref_age_ms;
  std::optional<std::int64_t> max_snapshot_age_ms;
  std::optional<std::int64_t> min_snapshots_to_keep;
};

/// A change to one ref. `before` or `after` is absent where the ref does not exist.
struct RefChange {
  std::string name;
  std::optional<SnapshotRef> before;
  std::optional<SnapshotRef> after;
};

/// Throws a usage error unless a new ref could have this name.
void check_ref_name(const std::string& name);

/// Throws unless the request is allowed. It never moves or drops main.
RefChange plan_ref_change(const TableMetadata& table, const RefRequest& request);

/// Returns descriptions such as "create the tag v1 at snapshot 7", or none if nothing changes.
std::vector<std::string> describe(const RefChange& change);

/// Rejected if the ref is no longer as it was before, or its new snapshot has expired.
table::CommitResult change_ref(const table::Table& base, const RefChange& change, const Resources& resources);

}  // namespace icekeel::edit
