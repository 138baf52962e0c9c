#include "analysis/table_analysis.h"

#include "analysis/bounds.h"
#include "base/cancellation.h"
#include "format/history.h"
#include "format/unknown_partition.h"
#include "table/folders.h"

namespace icekeel::analysis {
namespace {

std::int64_t metadata_log_bytes(const table::Table& table, const AnalysisResources& resources) {
  const std::vector<MetadataLogEntry>& log = table.metadata.metadata_log;
  const auto size_of = [&](std::size_t i) -> std::int64_t {
    try {
      return table.store->stat(log[i].file).value_or(io::ObjectInfo{}).size_bytes;
    } catch (const Error& error) {
      resources.events.trace(fmt::format("metadata file {}: {}", log[i].file, error.what()));
      return 0;
    }
  };
  std::int64_t bytes = 0;
  table::request_workers(table, resources.workers)
      .map_in_order(log.size(), size_of, [&](std::size_t, std::int64_t size) { bytes += size; });
  return bytes;
}

/// Whether files of the parent snapshot are gone without a DELETED entry, while the summary still counts
/// them.
bool lost_files(const TableAnalysis& analysis) {
  const TableMetadata& metadata = analysis.metadata();
  const Snapshot* head = analysis.snapshot();
  const Snapshot* parent =
      head != nullptr && analysis.is_current() ? metadata.find_snapshot(head->parent_id) : nullptr;
  if (parent == nullptr || (head->summary_count("total-data-files") <= analysis.stats.data.files &&
                            head->summary_count("total-delete-files") <= analysis.stats.deletes.files()))
    return false;
  std::vector<bool> only_parent(metadata.snapshots.size());
  only_parent[metadata.position_of(*parent)] = true;
  const SnapshotFilter filter(only_parent);
  std::int64_t gone = 0;
  for (const RetainedFiles& holding : analysis.stats.history.retained_files)
    gone += filter.meets(holding.holders) ? holding.content.files : 0;
  const CommitStats& commit = analysis.stats.history.commits[metadata.position_of(*head)];
  return gone > commit.removed_data_files + commit.removed_delete_files;
}

std::string find_damage(const TableAnalysis& analysis) {
  if (!analysis.stats.duplicate_paths.empty()) return "a data file is live twice";
  if (std::ranges::any_of(analysis.stats.manifests, &ManifestFileStats::may_be_cut_short)) {
    return "a manifest is smaller, and has fewer files, than its list says, so it may have lost entries";
  }
  return lost_files(analysis)
             ? "files have left the table with no record of it, so its manifest list may be cut short"
             : "";
}

std::optional<table::LastUpsert> newest_counted_upsert(const TableAnalysis& analysis) {
  std::optional<table::LastUpsert> newest;
  for (const auto& [scope, tally] : analysis.stats.delete_files) {
    const table::LastUpsert upsert{analysis.stats.partitions[scope.partition].spec_id, scope.sequence_number};
    if (scope.kind == table::DeleteKind::equality &&
        (!newest || table::is_later(analysis.metadata(), upsert, *newest)))
      newest = upsert;
  }
  return newest;
}

policy::CompactOptions follow_table(const policy::AnalysisOptions& options, const TableAnalysis& analysis) {
  const TableMetadata& metadata = analysis.metadata();
  const std::optional<table::Layout>& layout = analysis.layout;
  policy::CompactOptions compact = options.compact;
  // A copied row group would have no bloom filter if its input had none.
  if (layout && !layout->bloom_columns.empty()) compact.copy_bytes.reset();
  const bool is_asked = compact.strategy == policy::Strategy::layout;
  if (layout && !layout->sort_columns.empty() &&
      (is_asked || !options.has_strategy || options.has_policy_strategy)) {
    compact.sort_order.clear();
    compact.strategy = policy::Strategy::layout;
    compact.is_default_sort = !is_asked;
    compact.layout_id = layout->id();
    if (layout->cuts.empty()) compact.sort_order_id = metadata.default_sort_order_id;
    return compact;
  }
  if (is_asked && analysis.layout_problem.empty()) {
    throw Error(ErrorKind::usage, "--strategy: the table has no layout that orders its rows",
                "Choose one with `icekeel layout --queries SOURCE --apply`.");
  }
  const SortOrder* order = metadata.find_sort_order(metadata.default_sort_order_id);
  if (order == nullptr || order->fields.empty() || !compact.sort_order.empty()) return compact;
  if (!options.has_strategy && compact.strategy == policy::Strategy::binpack &&
      can_sort_by(*order, metadata.current_schema())) {
    compact.strategy = policy::Strategy::sort;
    compact.is_default_sort = true;
  }
  if (compact.strategy == policy::Strategy::sort) compact.sort_order_id = order->id;
  return compact;
}

void analyze_quarantine(TableAnalysis& analysis) {
  const table::Records found = table::read_records(analysis.table);
  analysis.quarantine_records_due =
      std::ranges::count_if(found.records, [&](const table::QuarantineRecord& record) {
        return record.state != table::RecordState::held || record.purge_after_ms <= analysis.now_ms;
      });
  analysis.quarantine = table::summarize_quarantine(analysis.table, found);
}

/// Looks at the storage around the table: earlier metadata files, the quarantine, and signs of other owners.
void analyze_surroundings(TableAnalysis& analysis, const AnalysisResources& resources) {
  const table::Table& table = analysis.table;
  // A local copy of a table still records the original's remote locations. Analyzing the copy must not access
  // those.
  const auto is_remote = [&](const std::string& location) { return table.store->is_remote(location); };
  if (!is_remote(table.metadata_location) &&
      std::ranges::any_of(catalog::content_folders(table.metadata), is_remote))
    return;
  const std::int64_t since_ms = analysis.now_ms - std::min(analysis.retention.max_age_ms, limits::magnitude);
  bool can_list = true;
  const auto look = [&](std::size_t i) {
    try {
      if (i == 0)
        analysis.ages = table::snapshot_ages(
            table.metadata, table::read_ref_history(table, since_ms, resources.workers), analysis.now_ms);
      if (i == 1) analysis.ownership = table::examine_ownership(table);
      if (i == 2) analyze_quarantine(analysis);
    } catch (const Error& error) {
      check_cancelled();
      if (i == 2 && error.kind() == ErrorKind::unsupported) can_list = false;
      // A read-only user may not be allowed to list. The executor checks again, and stops at any error.
      resources.events.trace(error.what());
    }
    return true;
  };
  table::request_workers(table, calling_thread_only()).map_in_order(3, look, [](std::size_t, bool) {});
  // Without a listing there is no lease and no quarantine. Such a store does not let clients delete either.
  if (!can_list)
    analysis.retention.forbidden =
        "the table's store cannot be listed, so removing files is left to the service that runs it";
  if (!analysis.ownership.others.empty())
    analysis.retention.forbidden = analysis.ownership.others.front().reason;
}

void apply_limits(const policy::RepairLimits& limits, TableAnalysis& analysis) {
  analysis.limits = limits;
  analysis.retention.released = limits.released;
  if (limits.max_snapshot_age_ms) {
    analysis.retention.max_age_ms = limits.max_snapshot_age_ms->value;
    analysis.retention.max_age_source = limits.max_snapshot_age_ms->source;
  }
  if (limits.min_snapshots) {
    analysis.retention.min_snapshots = limits.min_snapshots->value;
    analysis.retention.min_snapshots_source = limits.min_snapshots->source;
  }
}

}  // namespace

std::vector<bool> deletes_in_use(const TableAnalysis& analysis,
                                 const std::function<bool(std::size_t)>& counts) {
  std::vector<bool> in_use(analysis.deletes.size());
  // If a file's partition is unknown, no delete can be shown to be dangling.
  if (!in_use.empty() &&
      std::ranges::any_of(analysis.stats.partitions, has_unknown_value, &PartitionStats::key)) {
    in_use.flip();
    return in_use;
  }
  for (std::size_t i = 0; i < analysis.stats.data_files.size() && !in_use.empty(); ++i) {
    if (counts(i)) analysis.deletes.mark_applying(analysis.stats.data_files[i].scope(), in_use);
  }
  return in_use;
}

TableAnalysis make_analysis(table::Table table, const Snapshot* snapshot, ManifestStats stats,
                            const policy::AnalysisOptions& options) {
  std::vector<table::DeleteScope> scopes;
  scopes.reserve(stats.delete_files.size());
  for (const DeleteFileStats& file : stats.delete_files) scopes.push_back(file.scope);
  const auto snapshot_id = snapshot != nullptr ? std::optional(snapshot->id) : std::nullopt;
  TableAnalysis analysis{.table = std::move(table),
                         .snapshot_id = snapshot_id,
                         .now_ms = options.now_ms,
                         .stats = std::move(stats),
                         .deletes = table::DeleteIndex(std::move(scopes))};
  try {
    analysis.layout = table::find_layout(analysis.metadata());
  } catch (const Error& error) {
    analysis.layout_problem = error.what();
  }
  analysis.compact = follow_table(options, analysis);
  analysis.live_deletes = deletes_in_use(analysis, [](std::size_t) { return true; });
  const Properties& properties = analysis.metadata().properties;
  analysis.thresholds =
      policy::resolve_thresholds(properties, options.threshold_overrides, analysis.bad_properties);
  analysis.retention = policy::resolve_retention(properties, analysis.bad_properties);
  apply_limits(options.limits, analysis);
  analysis.ages = table::snapshot_ages(analysis.metadata(), {}, analysis.now_ms);
  analysis.damage = find_damage(analysis);
  if (analysis.retention.forbidden.empty()) analysis.retention.forbidden = analysis.damage;
  return analysis;
}

TableAnalysis analyze_table(table::Table table, const policy::AnalysisOptions& options,
                            const AnalysisResources& resources) {
  if (!options.branch.empty()) table.branch = options.branch;
  const Snapshot* snapshot = options.ref.empty() ? table.head() : resolve_ref(table.metadata, options.ref);
  ManifestStats stats = collect_stats(table, snapshot, resources);
  TableAnalysis analysis = make_analysis(std::move(table), snapshot, std::move(stats), options);
  analyze_surroundings(analysis, resources);
  analyze_bounds(analysis, resources.workers);
  if (const auto& keep = options.limits.keep_rows) {
    analysis.old_rows = find_old_rows(analysis.table, analysis.snapshot(), analysis.stats, *keep,
                                      analysis.now_ms, resources.workers);
  }
  analysis.metadata_log_bytes = metadata_log_bytes(analysis.table, resources);
  analysis.last_upsert =
      table::find_last_upsert(analysis.table, analysis.snapshot(), newest_counted_upsert(analysis));
  if (const auto& operations = analysis.table.operations)
    analysis.maintenance = operations->managed_maintenance(analysis.table.name.id, analysis.metadata());
  return analysis;
}

}  // namespace icekeel::analysis
