#include "health/rules/rules.h"
#include "health/sql/dialect.h"

namespace icekeel {
namespace {

std::string term(const PartitionField& field) {
  if (field.source_dropped) return sql_name(Dialect::spark, field.name);
  return describe(field.transform, sql_column(Dialect::spark, field.source_path));
}

std::string clause(const Repartition::Change& change) {
  if (!change.from) return "ADD PARTITION FIELD " + term(*change.to);
  if (!change.to) return "DROP PARTITION FIELD " + term(*change.from);
  return fmt::format("REPLACE PARTITION FIELD {} WITH {}", term(*change.from), term(*change.to));
}

void describe_too_fine(const Repartition& plan, const std::string& current, Finding& finding) {
  finding.id = "over-partitioned";
  finding.severity = grade(plan.partitions, 100, 10'000);
  finding.summary = fmt::format("Partitioning by {} gives {}, and the median one holds only {}.", current,
                                counted(plan.partitions, "partition"), format_bytes(plan.median_bytes));
  const std::string better =
      plan.spec.is_unpartitioned() ? "No partitioning" : "Partitioning by " + describe(plan.spec);
  finding.advice = fmt::format(
      "Compaction cannot merge files across partitions. {} would give {}, with a median of {}.", better,
      counted(*plan.partitions_after, "partition"), format_bytes(*plan.median_bytes_after));
}

void describe_too_coarse(const Case& subject, const Repartition& plan, Finding& finding) {
  finding.id = "under-partitioned";
  finding.severity = Severity::medium;
  finding.summary =
      subject.survey.metadata().default_spec().is_unpartitioned()
          ? fmt::format("The table holds {} and has no partitions.", format_bytes(plan.median_bytes))
          : fmt::format("The median partition holds {}.", format_bytes(plan.median_bytes));
  finding.advice = fmt::format(
      "Queries can skip little, and compaction cannot change that. If they filter on those "
      "columns, partition by {}.",
      describe(plan.spec));
}

void describe_skewed(const Case& subject, const Repartition& plan, Finding& finding) {
  const PartitionsSection& partitions = subject.diagnosis.partitions;
  const std::string hottest = subject.diagnosis.partition_name(partitions.by_rows.front());
  finding.id = "partition-skew";
  finding.severity = partitions.hot_share >= 0.5 ? Severity::medium : Severity::low;
  finding.summary = fmt::format("Rows are spread unevenly: {} holds {} of them (skew {:.2f}).", hottest,
                                format_percent(*partitions.hot_share), *partitions.skew_cv);
  finding.advice = fmt::format(
      "Work on that partition finishes last, and compaction cannot even it out. Partitioning "
      "by {} would split it.",
      describe(plan.spec));
  finding.evidence.update(
      {{"skew_cv", *partitions.skew_cv}, {"hot_share", *partitions.hot_share}, {"hottest", hottest}});
}

}  // namespace

void find_bad_partitioning(const Case& subject, Findings& findings) {
  const std::optional<Repartition>& plan = subject.diagnosis.partitions.repartition;
  if (!plan) return;
  std::vector<std::string> clauses;
  for (const Repartition::Change& change : plan->changes) clauses.push_back(clause(change));
  const std::string current = describe(subject.survey.metadata().default_spec());
  Finding finding{.evidence = {{"spec", current},
                               {"partitions", plan->partitions},
                               {"median_partition_bytes", plan->median_bytes},
                               {"largest_partition_bytes", plan->largest_bytes},
                               {"suggested_spec", describe(plan->spec)},
                               {"partitions_after", or_null(plan->partitions_after)}},
                  .command = alter_command(subject, clauses)};
  switch (plan->reason) {
    case Repartition::Reason::too_fine: describe_too_fine(*plan, current, finding); break;
    case Repartition::Reason::too_coarse: describe_too_coarse(subject, *plan, finding); break;
    case Repartition::Reason::skewed: describe_skewed(subject, *plan, finding); break;
  }
  finding.advice += " A new spec applies to new files; old ones move to it when they are rewritten.";
  findings.push_back(std::move(finding));
}

}  // namespace icekeel
