#include "engine/layout.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/mutex.h"
#include "base/text.h"
#include "edit/alter/alter.h"
#include "engine/changes/change.h"
#include "format/table_properties.h"
#include "layout/logs/query_log.h"
#include "plan/planners/repartition.h"
#include "plan/sql/dialect.h"
#include "table/replica_mark.h"

namespace icekeel::engine {
namespace {

constexpr const char* target_threshold = "target-file-size";

std::string repartition_note(const Engine& engine, const table::Table& table,
                             const layout::Candidate& candidate) {
  const PartitionSpec& old = table.metadata.default_spec();
  const auto terms_of = [](const PartitionSpec& spec) {
    std::set<std::string> terms;
    for (const PartitionField& field : spec.fields) {
      if (field.transform.kind != TransformKind::always_null) terms.insert(plan::partition_term(field));
    }
    return terms;
  };
  std::vector<std::string> words = {"alter", table.name.text};
  for (const std::string& term : terms_of(old)) {
    if (!terms_of(*candidate.spec).contains(term))
      words.insert(words.end(), {"--drop-partition-field", term});
  }
  for (const std::string& term : terms_of(*candidate.spec)) {
    if (!terms_of(old).contains(term)) words.insert(words.end(), {"--add-partition-field", term});
  }
  const Column sorted =
      find_column(table.metadata.current_schema(), candidate.layout.sort_columns.at(0)).value();
  words.insert(words.end(), {"--sort-by", plan::sql_column(plan::Dialect::spark, sorted.path), "--rewrite"});
  return fmt::format(
      "--apply never changes the partitioning, since a job that overwrites a partition would then replace "
      "other rows "
      "than it does today. If no job does that, run: {}",
      command_line(engine.invocation(), std::move(words)));
}

/// Only the most filtered columns, and rounded, which keeps the property short.
std::map<int, double> shares_to_store(std::map<int, double> shares) {
  constexpr std::size_t max_stored = 100;
  while (shares.size() > max_stored)
    shares.erase(std::ranges::min_element(shares, {}, &std::pair<const int, double>::second));
  for (double& share : std::views::values(shares)) share = std::round(share * 100) / 100;
  return shares;
}

/// Sets the table's order and bloom filters to the layout's.
std::vector<edit::Alteration> definition_for(const table::Layout& chosen, const TableMetadata& metadata) {
  const Schema& schema = metadata.current_schema();
  const auto column = [&](int id) {
    if (const auto found = find_column(schema, id)) return *found;
    throw Error(ErrorKind::io, "a column was dropped while the layout was chosen", "Run this again.");
  };
  std::ranges::for_each(chosen.columns(), column);
  std::vector<edit::Alteration> alterations;
  edit::SortBy order;
  for (const int id : chosen.cuts.empty() ? chosen.sort_columns : std::vector<int>())
    order.terms.push_back({.column = column(id).path});
  if (!chosen.sort_columns.empty()) alterations.emplace_back(std::move(order));
  for (const int id : chosen.bloom_columns)
    alterations.emplace_back(
        edit::SetProperty{table_property::column_bloom_filter.key(column(id).name()), "true"});
  return alterations;
}

/// `advice` recommends a layout, or else the table keeps the one that it has.
LayoutChange change_for(const table::Table& table, const layout::Advice& advice,
                        const LayoutRequest& request) {
  const TableMetadata& metadata = table.metadata;
  if (metadata.uuid != advice.table_uuid)
    throw Error(ErrorKind::io, "the table was replaced by another", "Run this again.");
  const std::optional<table::Layout> stored = table::find_layout(metadata);
  const layout::Candidate* recommended = advice.recommendation();
  const bool is_new = recommended != nullptr && (!stored || stored->id() != recommended->layout.id());
  if (!is_new && !stored)
    throw Error(ErrorKind::io, "the table's layout was removed meanwhile", "Run this again.");
  table::Layout chosen = is_new ? recommended->layout : *stored;
  if (is_new) chosen.since_sequence_number = metadata.last_sequence_number;
  chosen.filter_shares = shares_to_store(advice.filter_shares);

  LayoutChange change{table, is_new ? definition_for(chosen, metadata) : std::vector<edit::Alteration>()};
  // The next `fix` would otherwise merge the files into those of the table's usual size.
  if (const auto size = find_property(request.options.threshold_overrides, target_threshold))
    change.alterations.emplace_back(edit::SetProperty{
        fmt::format("{}{}", table_property::own_prefix, target_threshold), std::string(*size)});
  change.effects = edit::plan_alterations(metadata, change.alterations).effects;
  const SortOrder* order = metadata.find_sort_order(metadata.default_sort_order_id);
  if (is_new && !chosen.sort_columns.empty() && order != nullptr && !order->fields.empty())
    change.effects.push_back("give up the sort order " + describe(*order, metadata.current_schema()));
  if (is_new && !chosen.cuts.empty())
    change.effects.push_back(
        fmt::format("keep the cuts, which are near values of rows and queries, in the property {}",
                    table_property::layout.key));
  const std::string text = table::format_layout(chosen, metadata.current_schema());
  if (table_property::layout.find(metadata.properties) == text) return change;
  change.alterations.emplace_back(edit::SetProperty{table_property::layout.key, text});
  change.effects.insert(change.effects.begin(),
                        is_new ? "store the layout: " + describe(chosen, metadata.current_schema())
                               : "record that the layout was kept for these queries");
  return change;
}

bool has_layout_to_apply(const layout::Advice& advice) {
  const layout::Candidate* recommended = advice.recommendation();
  return recommended != nullptr ? !recommended->spec : advice.stored_layout && advice.current;
}

}  // namespace

LayoutAdvice advise_layouts(const Engine& engine, std::span<const table::TableSource> sources,
                            const LayoutRequest& request) {
  const StopScope stop(engine.stop_token());
  policy::AnalysisOptions options = request.options;
  if (options.now_ms == 0) options.now_ms = current_time_ms();
  const auto logs_of = [&](const table::TableName& name) {
    return policy::with_policy(options, engine.policy(), name).query_sources;
  };
  std::set<std::string> names;
  for (const table::TableSource& source : sources)
    names.insert(lowercase(split(source.name.id.name, '.').back()));
  std::map<std::vector<std::string>, layout::Workload> workloads;
  for (const table::TableSource& source : sources) {
    const std::vector<std::string> logs = logs_of(source.name);
    if (logs.empty() || workloads.contains(logs)) continue;
    workloads.try_emplace(logs, options.now_ms, [&](const std::string& name) { return names.contains(name); })
        .first->second.add(
            [&](const layout::LogSink& sink) { layout::read_query_logs(engine.access(), logs, sink); },
            engine.resources());
  }
  if (workloads.empty() && !sources.empty()) {
    throw Error(ErrorKind::usage, "no log of queries is named",
                "Pass --queries with a file, a folder or athena:WORKGROUP, or set `queries` in the policy.");
  }

  LayoutAdvice result;
  // One table at a time, since each fills the memory and the threads with its sample.
  for (const table::TableSource& source : sources) {
    const auto log = workloads.find(logs_of(source.name));
    if (log == workloads.end()) continue;
    result.tables.append_range(analyze_each(
        engine, {&source, 1}, options, result.failures, [&](const analysis::TableAnalysis& analysis) {
          layout::Advice advice = layout::advise_layout(analysis, log->second.of(source.name.id),
                                                        {request.kinds, engine.prices()}, engine.resources());
          if (const layout::Candidate* best = advice.recommendation(); best != nullptr && best->spec)
            advice.notes.push_back(repartition_note(engine, analysis.table, *best));
          return advice;
        }));
  }
  return result;
}

PreparedLayouts plan_layouts(const Engine& engine, std::span<const table::TableSource> sources,
                             std::span<const layout::Advice> advice, const LayoutRequest& request) {
  std::map<table::TableName, const layout::Advice*> by_table;
  for (const layout::Advice& one : advice) {
    if (has_layout_to_apply(one)) by_table[one.table] = &one;
  }
  std::vector<table::TableSource> chosen;
  std::ranges::copy_if(sources, std::back_inserter(chosen),
                       [&](const table::TableSource& source) { return by_table.contains(source.name); });

  struct {
    Mutex mutex;
    std::map<table::TableName, LayoutChange> by_table GUARDED_BY(mutex);
  } changes;
  const auto assume_layout = [&](table::Table& table, policy::AnalysisOptions& options) {
    constexpr std::int64_t max_commits = 10;
    const layout::Advice& own = *by_table.at(table.name);
    LayoutChange change = change_for(table, own, request);
    edit::apply_alterations(table.metadata, edit::plan_alterations(table.metadata, change.alterations));
    options.compact.max_commits = max_commits;
    if (const layout::Candidate* recommended = own.recommendation()) {
      options.has_strategy = !recommended->layout.sort_columns.empty();
      if (options.has_strategy) options.compact.strategy = policy::Strategy::layout;
      // Version 1 has no sequence numbers to tell which files are older than the layout.
      options.compact.rewrites_all = table.metadata.format_version == 1 && !recommended->is_stored;
    }
    const MutexLock lock(changes.mutex);
    if (!change.effects.empty()) changes.by_table.emplace(table.name, std::move(change));
  };
  const auto check = [](const analysis::TableAnalysis& analysis) {
    require_action(policy::Action::compact, analysis);
    const bool is_forbidden = analysis.limits.forbidden.contains(policy::Action::compact);
    if (!is_forbidden && !table::is_replica(analysis.metadata())) return;
    throw Error(ErrorKind::unsupported,
                is_forbidden ? "no layout is stored, since the policy does not allow compact"
                             : "no layout is stored, since the table is a replica",
                is_forbidden ? "Add compact to the table's actions." : "Lay out the source table.");
  };
  plan::Scope scope{.includes_managed = true, .is_required = true};
  scope.actions = request.stores_only ? std::set<policy::Action>() : std::set{policy::Action::compact};
  PreparedLayouts result{
      .prepared = plan_tables(engine, chosen,
                              {request.options, scope, request.budget_bytes, check, {}, assume_layout})};
  const MutexLock lock(changes.mutex);
  for (auto& [name, change] : changes.by_table) {
    if (!std::ranges::contains(result.prepared.failures, name, &table::TableFailure::table))
      result.changes.push_back(std::move(change));
  }
  return result;
}

std::pair<maintain::StepStatus, std::optional<Error>> store_layout(const Engine& engine,
                                                                   const LayoutChange& change) {
  const StopScope stop(engine.stop_token());
  try {
    const ChangeResult result =
        committed(engine, {.table = change.base.name, .action = "layout", .effects = change.effects},
                  edit::alter_table(change.base, change.alterations, engine.resources()));
    return {result.status, result.failures.empty() ? std::nullopt : std::optional(result.failures.front())};
  } catch (const Error& error) {
    return {maintain::StepStatus::failed, error};
  }
}

}  // namespace icekeel::engine
