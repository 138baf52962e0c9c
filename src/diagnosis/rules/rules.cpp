#include "diagnosis/rules/rules.h"

#include <algorithm>

#include "base/json/json.h"
#include "base/text.h"
#include "diagnosis/rules/managed_maintenance.h"
#include "plan/managed.h"
#include "plan/sql/dialect.h"
#include "table/write/commit.h"

namespace icekeel::diagnosis {
namespace {

std::string command_line(const RuleInput& input, std::string_view command,
                         std::vector<std::string> arguments) {
  const table::TableName& name = input.analysis.table.name;
  if (!name.catalog_argument.empty()) {
    arguments.insert(arguments.end(), {"-c", name.catalog_argument});
  } else if (name.catalog) {
    arguments.append_range(input.invocation.catalog);
  }
  arguments.append_range(input.invocation.access);
  std::string line = fmt::format("icekeel {} {}", command, shell_quote(name.text));
  for (const std::string& word : arguments) line += " " + shell_quote(word);
  return line;
}

std::string spark_command(std::string_view sql) {
  return "spark-sql -e " + shell_quote(sql);
}

}  // namespace

bool can_repair(const analysis::TableAnalysis& analysis) {
  try {
    table::check_committable(analysis.table);
    return !analysis.ownership.is_read_only();
  } catch (const Error&) {
    return false;
  }
}

Findings apply_rules(const RuleInput& input) {
  Findings findings;
  for (const auto rule :
       {find_damage, find_missed_rows, find_badly_sized_files, find_trickle_ingest, find_delete_pressure,
        find_bad_partitioning, find_sort_overlap, find_unsorted_files, find_layout_problems,
        find_bad_manifests, find_missing_statistics, find_stale_statistics, find_lagging_cursors,
        find_held_storage, find_metadata_growth, find_stale_writers, find_managed_maintenance}) {
    rule(input, findings);
  }
  find_other_owners(input, findings);
  for (Finding& finding : findings) {
    if (input.analysis.is_head()) break;
    finding.advice +=
        " Repairs are planned only for the head of main, so first check whether the head has the same "
        "problem.";
    finding.command = command_line(input, "doctor", input.invocation.thresholds);
  }
  std::ranges::stable_sort(findings, std::greater{}, &Finding::severity);
  return findings;
}

std::string table_command(const RuleInput& input, std::string_view command,
                          std::vector<std::string> arguments) {
  return command_line(input, command, std::move(arguments));
}

Severity grade(std::int64_t amount, std::int64_t medium, std::int64_t high) {
  return amount >= high ? Severity::high : amount >= medium ? Severity::medium : Severity::low;
}

std::string plan_command(const RuleInput& input, std::string_view actions) {
  std::vector<std::string> arguments = input.invocation.thresholds;
  const std::string& branch = input.analysis.table.branch;
  if (branch != main_branch && actions.starts_with("compact"))
    arguments.insert(arguments.end(), {"--branch", branch});
  if (can_repair(input.analysis) && !actions.contains(',')) return command_line(input, actions, arguments);
  arguments.insert(arguments.begin(), {"--only", std::string(actions)});
  const auto is_left_alone = [&](const std::string& name) {
    return plan::is_managed(input.analysis.maintenance, policy::parse_action(name, "--only"));
  };
  if (std::ranges::any_of(split(actions, ','), is_left_alone)) arguments.emplace_back("--include-managed");
  if (can_repair(input.analysis)) return command_line(input, "fix", std::move(arguments));
  arguments.insert(arguments.end(), {"--for", "spark"});
  return command_line(input, "plan", std::move(arguments));
}

std::string managed_plan_command(const RuleInput& input) {
  std::vector<std::string> arguments = {"--include-managed"};
  arguments.append_range(input.invocation.thresholds);
  return command_line(input, "plan", std::move(arguments));
}

std::string inspect_command(const RuleInput& input, std::string_view view) {
  return command_line(input, "inspect", {std::string(view)});
}

std::string alter_command(const RuleInput& input, const std::vector<std::string>& clauses) {
  const table::TableName& name = input.analysis.table.name;
  std::vector<std::string> statements;
  statements.reserve(clauses.size());
  for (const std::string& clause : clauses) {
    statements.push_back(fmt::format("ALTER TABLE {} {}",
                                     plan::sql_table(plan::Dialect::spark, name.catalog, name.id), clause));
  }
  return spark_command(join(statements, "; "));
}

std::string rewrite_command(const RuleInput& input, const std::vector<std::string>& arguments) {
  // Spark would move the rows to the current spec, and check nothing about the sink.
  if (input.analysis.last_upsert && input.analysis.stats.specs.size() > 1)
    return table_command(input, "alter", {"--rewrite"});
  const table::TableName& name = input.analysis.table.name;
  return spark_command(plan::spark_call(name.catalog, name.id, "rewrite_data_files", arguments));
}

std::string describe_sort_order(const RuleInput& input) {
  const TableMetadata& metadata = input.analysis.metadata();
  return describe(*metadata.find_sort_order(metadata.default_sort_order_id), metadata.current_schema());
}

std::string sort_command(const RuleInput& input) {
  if (!can_repair(input.analysis))
    return rewrite_command(input, {"strategy => 'sort'", "options => map('rewrite-all', 'true')"});
  std::vector<std::string> arguments = {"--strategy", "sort"};
  arguments.append_range(input.invocation.thresholds);
  return command_line(input, "compact", std::move(arguments));
}

std::string rewrite_all_command(const RuleInput& input) {
  if (can_repair(input.analysis)) {
    std::vector<std::string> arguments = {"--rewrite-all", "--no-copy"};
    arguments.append_range(input.invocation.thresholds);
    return command_line(input, "compact", std::move(arguments));
  }
  return rewrite_command(input, {"options => map('rewrite-all', 'true')"});
}

std::string set_property_command(const RuleInput& input, std::string_view key, std::string_view value) {
  if (can_repair(input.analysis))
    return table_command(input, "alter", {"--property", fmt::format("{}={}", key, value)});
  return alter_command(
      input, {fmt::format("SET TBLPROPERTIES ({} = {})", plan::sql_string(plan::Dialect::spark, key),
                          plan::sql_string(plan::Dialect::spark, value))});
}

}  // namespace icekeel::diagnosis
