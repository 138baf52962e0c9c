#pragma once

// A rule turns figures into findings. Rules plan no repairs of their own: a finding appears only if the
// planner for its fix has work to do.

#include <string>
#include <string_view>
#include <vector>

#include "diagnosis/diagnosis.h"

namespace icekeel::diagnosis {

/// What every rule is given about one table.
struct RuleInput {
  const analysis::TableAnalysis& analysis;
  /// Complete, except for `findings`.
  const Diagnosis& diagnosis;
  const plan::Compaction& compaction;
  const Invocation& invocation;
};

using Findings = std::vector<Finding>;

/// Runs every rule. Returns the findings, most severe first.
Findings apply_rules(const RuleInput& input);

// The rules, each in a file of its own.
void find_damage(const RuleInput& input, Findings& findings);
void find_badly_sized_files(const RuleInput& input, Findings& findings);
void find_sort_overlap(const RuleInput& input, Findings& findings);
void find_unsorted_files(const RuleInput& input, Findings& findings);
void find_layout_problems(const RuleInput& input, Findings& findings);
void find_missed_rows(const RuleInput& input, Findings& findings);
void find_trickle_ingest(const RuleInput& input, Findings& findings);
void find_bad_partitioning(const RuleInput& input, Findings& findings);
void find_delete_pressure(const RuleInput& input, Findings& findings);
void find_bad_manifests(const RuleInput& input, Findings& findings);
void find_missing_statistics(const RuleInput& input, Findings& findings);
void find_stale_statistics(const RuleInput& input, Findings& findings);
void find_lagging_cursors(const RuleInput& input, Findings& findings);
void find_metadata_growth(const RuleInput& input, Findings& findings);
void find_held_storage(const RuleInput& input, Findings& findings);
void find_stale_writers(const RuleInput& input, Findings& findings);
/// This rule runs last, since it removes the other findings' commands if the table is read-only.
void find_other_owners(const RuleInput& input, Findings& findings);

/// `low`, unless `amount` reaches `medium` or `high`.
Severity grade(std::int64_t amount, std::int64_t medium, std::int64_t high);

/// `icekeel COMMAND TABLE ARGUMENTS...`, with the options needed to reach the table.
std::string table_command(const RuleInput& input, std::string_view command,
                          std::vector<std::string> arguments);
/// The command that carries out these actions, such as "compact,expire"; or, for a table that is read-only as
/// it was named, prints their statements.
std::string plan_command(const RuleInput& input, std::string_view actions);
std::string inspect_command(const RuleInput& input, std::string_view view);
/// The command that runs `ALTER TABLE` in Spark, once with each clause.
std::string alter_command(const RuleInput& input, const std::vector<std::string>& clauses);
/// False if icekeel cannot commit to the table as the user named it.
bool can_repair(const analysis::TableAnalysis& analysis);
std::string set_property_command(const RuleInput& input, std::string_view key, std::string_view value);
/// The command that calls Spark's `rewrite_data_files`, with `arguments` after the table.
std::string rewrite_command(const RuleInput& input, const std::vector<std::string>& arguments);
/// The command that rewrites every data file.
std::string rewrite_all_command(const RuleInput& input);
/// The table's default sort order, which it must have.
std::string describe_sort_order(const RuleInput& input);
/// The command that sorts the files that are out of order.
std::string sort_command(const RuleInput& input);

/// Why this writer's files are small and what to change, in a sentence or two. `profile.cause` must be set.
std::string explain_small_files(const RuleInput& input, const analysis::WriterProfile& profile);

}  // namespace icekeel::diagnosis
