#pragma once

#include <span>
#include <string>
#include <vector>

#include "edit/alter/alteration.h"
#include "table/write/commit.h"

namespace icekeel::edit {

/// The table updates that some alterations come to, with descriptions for the user.
struct AlterPlan {
  /// Empty if the table needs no change.
  std::vector<TableUpdate> updates;
  /// Descriptions in the imperative, such as "drop the column a".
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

/// Applies all the alterations in one commit. The commit is rejected if, since `base`, another writer has
/// changed the schema, or the partitioning or sort order that these alterations change. A name might then no
/// longer mean what it did.
table::CommitResult alter_table(const table::Table& base, std::span<const Alteration> alterations,
                                const Resources& resources);

}  // namespace icekeel::edit
