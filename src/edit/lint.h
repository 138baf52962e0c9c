#pragma once

// Checks a proposed definition against an existing table.

#include "edit/alter/alteration.h"
#include "format/metadata.h"

namespace icekeel::edit {

/// Whether a change is safe, would break existing readers, or cannot be made.
enum class Verdict : std::uint8_t { safe, breaks_readers, impossible };

/// "safe", "breaks-readers" or "impossible".
std::string_view to_string(Verdict verdict);

/// A proposed schema and partitioning. An absent part stays as it is.
struct ProposedDefinition {
  std::optional<std::vector<Field>> columns;
  std::optional<std::vector<PartitionTerm>> partitioning;
  /// Columns are matched by name, so without these a rename is a drop and an addition.
  std::vector<Alteration> renames;
};

/// One difference between the table and the proposal, with its verdict.
struct LintedChange {
  /// A description in the imperative, such as "drop the column a".
  std::string change;
  Verdict verdict = Verdict::safe;
  std::string reason;
};

/// A change is impossible if `alter` would refuse it, after those before it.
std::vector<LintedChange> lint_definition(const TableMetadata& table, const ProposedDefinition& proposed);

}  // namespace icekeel::edit
