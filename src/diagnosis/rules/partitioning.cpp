#include "base/json/json.h"
#include "base/text.h"
#include "diagnosis/rules/rules.h"
#include "plan/sql/dialect.h"

namespace icekeel::diagnosis {
namespace {

std::string clause(const plan::Repartition::Change& change) {
  if (!change.from) return "ADD PARTITION FIELD " + plan::partition_term(*change.to);
  if (!change.to) return "DROP PARTITION FIELD " + plan::partition_term(*change.from);
  return fmt::format("REPLACE PARTITION FIELD {} WITH {}", plan::partition_term(*change.from),
                     plan::partition_term(*change.to));
}

/// An upserted table must change its spec and its files in one commit, which only `icekeel alter --rewrite`
/// does.
std::string repartition_command(const RuleInput& input, const plan::Repartition& plan) {
  const bool is_upserted = input.analysis.last_upsert.has_value();
  std::vector<std::string> words;
  if (!is_upserted && !can_repair(input.analysis)) {
    for (const plan::Repartition::Change& change : plan.changes) words.push_back(clause(change));
    return alter_command(input, words);
  }
  for (const plan::Repartition::Change& change : plan.changes) {
    if (change.from)
      words.insert(words.end(), {"--drop-partition-field", plan::partition_term(*change.from)});
    if (change.to) words.insert(words.end(), {"--add-partition-field", plan::partition_term(*change.to)});
  }
  if (is_upserted) words.emplace_back("--rewrite");
  return table_command(input, "alter", std::move(words));
}

/// A sink derives a row's partition from its key, so an upserted table can be partitioned only by key
/// columns.
bool suits_upserts(const TableMetadata& metadata, const plan::Repartition& plan) {
  return std::ranges::all_of(plan.spec.fields, [&](const PartitionField& field) {
    return std::ranges::contains(metadata.current_schema().identifier_field_ids, field.source_ids.at(0)) ||
           std::ranges::contains(metadata.default_spec().fields, field.source_ids,
                                 &PartitionField::source_ids);
  });
}

void describe_too_fine(const RuleInput& input, const plan::Repartition& plan, const std::string& current,
                       Finding& finding) {
  finding.id = "over-partitioned";
  finding.severity = grade(plan.partitions, 100, 10'000);
  finding.summary = fmt::format("Partitioning by {} gives {}, and the median one holds only {}.", current,
                                counted(plan.partitions, "partition"), format_bytes(plan.median_bytes));
  const std::string better =
      plan.spec.is_unpartitioned() ? "No partitioning" : "Partitioning by " + describe(plan.spec);
  finding.advice = fmt::format(
      "Compaction cannot merge files across partitions. {} would give {}, with a median of {}.", better,
      counted(*plan.partitions_after, "partition"), format_bytes(*plan.median_bytes_after));
  finding.advice += fmt::format(
      " The price: a query for one of today's partitions could then read {} instead of {}, and moving the "
      "files rewrites "
      "{}. `icekeel layout` weighs that against your queries.",
      format_bytes(*plan.median_bytes_after), format_bytes(plan.median_bytes),
      format_bytes(input.analysis.stats.data.bytes));
  finding.evidence->update({{"median_partition_bytes_after", *plan.median_bytes_after},
                            {"rewrite_bytes", input.analysis.stats.data.bytes}});
}

void describe_too_coarse(const RuleInput& input, const plan::Repartition& plan, Finding& finding) {
  finding.id = "under-partitioned";
  finding.severity = Severity::medium;
  finding.summary =
      input.analysis.metadata().default_spec().is_unpartitioned()
          ? fmt::format("The table holds {} and has no partitions.", format_bytes(plan.median_bytes))
          : fmt::format("The median partition holds {}.", format_bytes(plan.median_bytes));
  finding.advice = fmt::format(
      "Queries can prune few files, and compaction cannot change that. If they filter on those columns, "
      "partition by {}.",
      describe(plan.spec));
}

void describe_skewed(const plan::Repartition& plan, Finding& finding) {
  finding.id = "partition-skew";
  finding.severity = plan.hot_share >= 0.5 ? Severity::medium : Severity::low;
  finding.summary = fmt::format("Rows are spread unevenly: {} holds {} of them (skew {:.2f}).", plan.hottest,
                                format_percent(plan.hot_share), plan.skew_cv);
  finding.advice = fmt::format(
      "Work on that partition finishes last, and compaction cannot even it out. Partitioning "
      "by {} would split it.",
      describe(plan.spec));
  finding.evidence->update(
      {{"skew_cv", plan.skew_cv}, {"hot_share", plan.hot_share}, {"hottest", plan.hottest}});
}

/// A coarser spec helps only the files written under it, so files under the old spec must still be reported.
void find_old_spec_files(const RuleInput& input, Findings& findings) {
  const analysis::TableAnalysis& analysis = input.analysis;
  const auto is_stranded = [&](const analysis::PartitionStats& partition) {
    return partition.spec_id != analysis.metadata().default_spec_id && partition.data.files > 0 &&
           partition.data.bytes < analysis.thresholds.too_small_bytes();
  };
  std::int64_t partitions = 0;
  table::Tally data;
  for (const analysis::PartitionStats& partition : analysis.stats.partitions) {
    if (!is_stranded(partition)) continue;
    ++partitions;
    data += partition.data;
  }
  if (partitions < analysis.thresholds.many_partitions || !plan::rewrite_refusal(analysis).empty()) return;
  const Json evidence = {{"partitions", partitions}, {"data_files", data.files}, {"bytes", data.bytes}};
  Finding& finding = findings.emplace_back(
      Finding{.id = "old-partition-spec",
              .severity = grade(partitions, 100, 10'000),
              .summary = fmt::format("{} of an earlier spec are too small to fill a file.",
                                     counted(partitions, "partition")),
              .evidence = evidence});
  std::int64_t moved = 0;
  for (const plan::PartitionCompaction& part : input.compaction.partitions)
    moved += is_stranded(analysis.stats.partitions[part.partition]) ? part.inputs.files : 0;
  const std::string spec = describe(analysis.metadata().default_spec());
  finding.evidence["data_files_to_move"] = analysis.last_upsert ? 0 : moved;
  if (analysis.last_upsert) {
    finding.advice = fmt::format(
        "The table is upserted, so compaction leaves their {} under that spec. Stop the sink, "
        "and move them all to the current one ({}).",
        counted(data.files, "file"), spec);
    finding.command = table_command(input, "alter", {"--rewrite"});
  } else if (moved > 0) {
    finding.advice = fmt::format(
        "Compaction moves {} of their {} to the current spec ({}), and merges those that fall in the same "
        "partition.",
        format_count(moved), counted(data.files, "file"), spec);
    finding.command = plan_command(input, "compact");
  } else {
    finding.advice = fmt::format(
        "Their {} stay as they are until they are rewritten, which moves them to the current spec ({}). The "
        "manifests do not show that this would merge them, so only a rewrite of every file includes them.",
        counted(data.files, "file"), spec);
    finding.command = rewrite_all_command(input);
  }
}

}  // namespace

void find_bad_partitioning(const RuleInput& input, Findings& findings) {
  find_old_spec_files(input, findings);
  const std::optional<plan::Repartition>& plan = input.diagnosis.partitions.repartition;
  if (!plan || (input.analysis.last_upsert && !suits_upserts(input.analysis.metadata(), *plan))) return;
  const std::string current = describe(input.analysis.metadata().default_spec());
  Finding finding{.evidence = {{"spec", current},
                               {"partitions", plan->partitions},
                               {"median_partition_bytes", plan->median_bytes},
                               {"largest_partition_bytes", plan->largest_bytes},
                               {"suggested_spec", describe(plan->spec)},
                               {"partitions_after", or_null(plan->partitions_after)}},
                  .command = repartition_command(input, *plan)};
  switch (plan->reason) {
    case plan::Repartition::Reason::too_fine: describe_too_fine(input, *plan, current, finding); break;
    case plan::Repartition::Reason::too_coarse: describe_too_coarse(input, *plan, finding); break;
    case plan::Repartition::Reason::skewed: describe_skewed(*plan, finding); break;
  }
  finding.advice += input.analysis.last_upsert
                        ? " The table is upserted, so stop its sink first: --rewrite changes the spec and "
                          "every file in one commit."
                        : " A new spec applies to new files; old ones move to it when they are rewritten.";
  findings.push_back(std::move(finding));
}

}  // namespace icekeel::diagnosis
