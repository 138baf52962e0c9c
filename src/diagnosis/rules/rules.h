#pragma once

// A rule turns figures into findings. It computes no remedy of its own: a finding appears only if the
// planner behind its cure has something to do.

#include <string>
#include <string_view>
#include <vector>

#include "diagnosis/diagnosis.h"

namespace icekeel::diagnosis {

struct RuleInput {
  const analysis::TableAnalysis& analysis;
  /// Whole, but for its findings.
  const Diagnosis& diagnosis;
  const plan::Compaction& compaction;
  const Invocation& invocation;
};

using Findings = std::vector<Finding>;

/// Most severe first.
Findings apply_rules(const RuleInput& subject);

// One file each.
void find_damage(const RuleInput& subject, Findings& findings);
void find_badly_sized_files(const RuleInput& subject, Findings& findings);
void find_sort_overlap(const RuleInput& subject, Findings& findings);
void find_unsorted_files(const RuleInput& subject, Findings& findings);
void find_missed_rows(const RuleInput& subject, Findings& findings);
void find_trickle_ingest(const RuleInput& subject, Findings& findings);
void find_bad_partitioning(const RuleInput& subject, Findings& findings);
void find_delete_pressure(const RuleInput& subject, Findings& findings);
void find_bad_manifests(const RuleInput& subject, Findings& findings);
void find_missing_statistics(const RuleInput& subject, Findings& findings);
void find_metadata_growth(const RuleInput& subject, Findings& findings);
void find_held_storage(const RuleInput& subject, Findings& findings);
void find_stale_writers(const RuleInput& subject, Findings& findings);
/// It runs last, since it withdraws the commands of the others from a table that is read-only.
void find_other_owners(const RuleInput& subject, Findings& findings);

/// `low`, unless `amount` reaches `medium` or `high`.
Severity grade(std::int64_t amount, std::int64_t medium, std::int64_t high);

/// `icekeel COMMAND TABLE ARGUMENTS...`, with what it takes to reach the table.
std::string table_command(const RuleInput& subject, std::string_view command,
                          std::vector<std::string> arguments);
/// The command that carries out these actions, such as "compact,expire"; or, for a table that is read-only as
/// it was named, prints their statements.
std::string plan_command(const RuleInput& subject, std::string_view actions);
std::string inspect_command(const RuleInput& subject, std::string_view view);
/// The command that runs `ALTER TABLE` in Spark, once with each clause.
std::string alter_command(const RuleInput& subject, const std::vector<std::string>& clauses);
/// False for a table that takes no commit from us as it was named.
bool can_repair(const analysis::TableAnalysis& analysis);
std::string set_property_command(const RuleInput& subject, std::string_view key, std::string_view value);
/// The command that calls Spark's `rewrite_data_files`, with `arguments` after the table.
std::string rewrite_command(const RuleInput& subject, const std::vector<std::string>& arguments);
/// The command that rewrites every data file.
std::string rewrite_all_command(const RuleInput& subject);
/// The table's default sort order, which it must have.
std::string describe_sort_order(const RuleInput& subject);
/// The command that sorts the files that are out of order.
std::string sort_command(const RuleInput& subject);

/// Why this writer's files are small and what to change, in a sentence or two. `profile.cause` must be set.
std::string explain_small_files(const RuleInput& subject, const analysis::WriterProfile& profile);

}  // namespace icekeel::diagnosis
