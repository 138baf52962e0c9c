#pragma once

#include <span>
#include <string>
#include <vector>

#include "edit/alter/alteration.h"
#include "table/write/commit.h"

namespace icekeel::edit {

struct AlterPlan {
  /// None, if the table is already so.
  std::vector<TableUpdate> updates;
  /// Each an order, such as "drop the column a".
  std::vector<std::string> effects;
  std::vector<std::string> warnings;
};

/// Applies `alterations` in order, each to the result of the last. Throws a usage error for one that the spec
/// forbids, or that would leave a table that other engines refuse.
AlterPlan plan_alterations(const TableMetadata& table, std::span<const Alteration> alterations);

/// Gives `table` the definition that it will have after the commit, so that files can be written for it.
void apply_alterations(TableMetadata& table, const AlterPlan& plan);

/// Throws if the plan changes the partition spec of a table that is upserted on any branch. The sink's
/// deletes would then miss the rows that are there.
void check_spec_may_change(const table::Table& table, const AlterPlan& plan);

/// Makes them all in one commit. It is rejected if another writer has changed the schema, or the partitioning
/// or order that it changes, since `base`: a name might no longer mean what it did.
table::CommitResult alter_table(const table::Table& base, std::span<const Alteration> alterations,
                                const Resources& resources);

}  // namespace icekeel::edit
