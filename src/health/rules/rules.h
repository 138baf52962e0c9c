#pragma once

// A rule turns figures into findings. It computes no remedy of its own: a finding appears only if the
// planner behind its cure has something to do.

#include <string>
#include <string_view>
#include <vector>

#include "health/diagnosis.h"

namespace icekeel {

struct Case {
  const Survey& survey;
  /// Whole, but for its findings.
  const Diagnosis& diagnosis;
  const Compaction& compaction;
  const Invocation& invocation;
};

using Findings = std::vector<Finding>;

/// Most severe first.
Findings apply_rules(const Case& subject);

// One file each.
void find_damage(const Case& subject, Findings& findings);
void find_badly_sized_files(const Case& subject, Findings& findings);
void find_sort_overlap(const Case& subject, Findings& findings);
void find_unsorted_files(const Case& subject, Findings& findings);
void find_missed_rows(const Case& subject, Findings& findings);
void find_trickle_ingest(const Case& subject, Findings& findings);
void find_bad_partitioning(const Case& subject, Findings& findings);
void find_delete_pressure(const Case& subject, Findings& findings);
void find_bad_manifests(const Case& subject, Findings& findings);
void find_missing_statistics(const Case& subject, Findings& findings);
void find_metadata_growth(const Case& subject, Findings& findings);
void find_held_storage(const Case& subject, Findings& findings);
void find_stale_writers(const Case& subject, Findings& findings);
/// It runs last, since it withdraws the commands of the others from a table that is read-only.
void find_other_owners(const Case& subject, Findings& findings);

/// `low`, unless `amount` reaches `medium` or `high`.
Severity grade(std::int64_t amount, std::int64_t medium, std::int64_t high);

/// `icekeel COMMAND TABLE ARGUMENTS...`, with what it takes to reach the table.
std::string table_command(const Case& subject, std::string_view command, std::vector<std::string> arguments);
/// The command that carries out these actions, such as "compact,expire"; or, for a table that is read-only as
/// it was named, prints their statements.
std::string plan_command(const Case& subject, std::string_view actions);
std::string inspect_command(const Case& subject, std::string_view view);
/// The command that runs `ALTER TABLE` in Spark, once with each clause.
std::string alter_command(const Case& subject, const std::vector<std::string>& clauses);
/// False for a table that takes no commit from us as it was named.
bool can_repair(const Survey& survey);
std::string set_property_command(const Case& subject, std::string_view key, std::string_view value);
/// The command that calls Spark's `rewrite_data_files`, with `arguments` after the table.
std::string rewrite_command(const Case& subject, const std::vector<std::string>& arguments);
/// The command that rewrites every data file.
std::string rewrite_all_command(const Case& subject);
/// The command that sorts the files that are out of order.
std::string sort_command(const Case& subject);

/// Why this writer's files are small and what to change, in a sentence or two. `profile.cause` must be set.
std::string explain_small_files(const Case& subject, const WriterProfile& profile);

}  // namespace icekeel
