#include "health/survey.h"

#include "format/history.h"
#include "health/bounds.h"
#include "table/folders.h"

namespace icekeel {
namespace {

std::int64_t metadata_log_bytes(const Table& table, const Resources& resources) {
  const std::vector<MetadataLogEntry>& log = table.metadata.metadata_log;
  const auto size_of = [&](std::size_t i) -> std::int64_t {
    try {
      return table.store->stat(log[i].file).value_or(ObjectInfo{}).size_bytes;
    } catch (const Error& error) {
      resources.events.trace(fmt::format("metadata file {}: {}", log[i].file, error.what()));
      return 0;
    }
  };
  std::int64_t bytes = 0;
  request_workers(table, resources.workers)
      .map_in_order(log.size(), size_of, [&](std::size_t, std::int64_t size) { bytes += size; });
  return bytes;
}

/// Files of the parent are gone though no entry says so, and the summary still counts them.
bool lost_files(const Survey& survey) {
  const TableMetadata& metadata = survey.metadata();
  const Snapshot* head = survey.snapshot();
  const Snapshot* parent =
      head != nullptr && survey.is_current() ? metadata.find_snapshot(head->parent_id) : nullptr;
  if (parent == nullptr || (head->summary_count("total-data-files") <= survey.census.data.files &&
                            head->summary_count("total-delete-files") <= survey.census.deletes.files()))
    return false;
  std::vector<bool> only_parent(metadata.snapshots.size());
  only_parent[metadata.position_of(*parent)] = true;
  const SnapshotFilter filter(only_parent);
  std::int64_t gone = 0;
  for (const Holding& holding : survey.census.history.holdings)
    gone += filter.meets(holding.holders) ? holding.content.files : 0;
  const CensusCommit& commit = survey.census.history.commits[metadata.position_of(*head)];
  return gone > commit.removed_data_files + commit.removed_delete_files;
}

std::string find_damage(const Survey& survey) {
  if (!survey.census.duplicate_paths.empty()) return "a data file is live twice";
  if (std::ranges::any_of(survey.census.manifests, &CensusManifest::may_be_cut_short)) {
    return "a manifest is smaller, and has fewer files, than its list says, so it may have lost entries";
  }
  return lost_files(survey)
             ? "files have left the table with no record of it, so its manifest list may be cut short"
             : "";
}

std::optional<LastUpsert> newest_counted_upsert(const Survey& survey) {
  std::optional<LastUpsert> newest;
  for (const auto& [scope, tally] : survey.census.delete_files) {
    const LastUpsert upsert{survey.census.partitions[scope.partition].spec_id, scope.sequence_number};
    if (scope.kind == DeleteKind::equality && (!newest || is_later(survey.metadata(), upsert, *newest)))
      newest = upsert;
  }
  return newest;
}

CompactOptions follow_sort_order(const SurveyOptions& options, const TableMetadata& metadata) {
  CompactOptions compact = options.compact;
  const SortOrder* order = metadata.find_sort_order(metadata.default_sort_order_id);
  if (order == nullptr || order->fields.empty() || !compact.sort_order.empty()) return compact;
  if (!options.has_strategy && compact.strategy == Strategy::binpack &&
      can_sort_by(*order, metadata.current_schema())) {
    compact.strategy = Strategy::sort;
    compact.is_default_sort = true;
  }
  if (compact.strategy == Strategy::sort) compact.sort_order_id = order->id;
  return compact;
}

/// What lies beside the table: its earlier versions, its quarantine, and signs of other owners.
void survey_surroundings(Survey& survey, const Resources& resources) {
  const Table& table = survey.table;
  // A copy on disk still records its original's folders. Looking at a copy must not reach out to those.
  const auto is_remote = [&](const std::string& location) { return table.store->is_remote(location); };
  if (!is_remote(table.metadata_location) && std::ranges::any_of(content_folders(table.metadata), is_remote))
    return;
  const std::int64_t since_ms = survey.now_ms - std::min(survey.retention.max_age_ms, limits::magnitude);
  const auto look = [&](std::size_t i) {
    try {
      if (i == 0)
        survey.ages = snapshot_ages(table.metadata, read_ref_history(table, since_ms, resources.workers),
                                    survey.now_ms);
      if (i == 1) survey.ownership = examine_ownership(table);
      if (i == 2) survey.quarantine = summarize_quarantine(table);
    } catch (const Error& error) {
      // A reader need not be allowed to list. The executor looks again, and stops at any error.
      resources.events.trace(error.what());
    }
    return true;
  };
  Workers alone(1);
  request_workers(table, alone).map_in_order(3, look, [](std::size_t, bool) {});
  if (!survey.ownership.others.empty()) survey.retention.forbidden = survey.ownership.others.front().reason;
}

void apply_limits(const RepairLimits& limits, Survey& survey) {
  survey.limits = limits;
  survey.retention.released = limits.released;
  if (limits.max_snapshot_age_ms) {
    survey.retention.max_age_ms = limits.max_snapshot_age_ms->value;
    survey.retention.max_age_source = limits.max_snapshot_age_ms->source;
  }
  if (limits.min_snapshots) {
    survey.retention.min_snapshots = limits.min_snapshots->value;
    survey.retention.min_snapshots_source = limits.min_snapshots->source;
  }
}

}  // namespace

std::vector<bool> deletes_in_use(const Survey& survey, const std::function<bool(std::size_t)>& counts) {
  std::vector<bool> in_use(survey.deletes.size());
  for (std::size_t i = 0; i < survey.census.data_files.size() && !in_use.empty(); ++i) {
    if (counts(i)) survey.deletes.mark_applying(survey.census.data_files[i].scope(), in_use);
  }
  return in_use;
}

Survey make_survey(Table table, const Snapshot* snapshot, Census census, const SurveyOptions& options) {
  std::vector<DeleteScope> scopes;
  scopes.reserve(census.delete_files.size());
  for (const CensusDeleteFile& file : census.delete_files) scopes.push_back(file.scope);
  const auto snapshot_id = snapshot != nullptr ? std::optional(snapshot->id) : std::nullopt;
  Survey survey{.table = std::move(table),
                .snapshot_id = snapshot_id,
                .now_ms = options.now_ms,
                .census = std::move(census),
                .deletes = DeleteIndex(std::move(scopes))};
  survey.compact = follow_sort_order(options, survey.metadata());
  survey.live_deletes = deletes_in_use(survey, [](std::size_t) { return true; });
  const Properties& properties = survey.metadata().properties;
  survey.thresholds = resolve_thresholds(properties, options.threshold_overrides, survey.bad_properties);
  survey.retention = resolve_retention(properties, survey.bad_properties);
  apply_limits(options.limits, survey);
  survey.ages = snapshot_ages(survey.metadata(), {}, survey.now_ms);
  survey.damage = find_damage(survey);
  if (survey.retention.forbidden.empty()) survey.retention.forbidden = survey.damage;
  return survey;
}

Survey survey_table(Table table, const SurveyOptions& options, const Resources& resources) {
  const Snapshot* snapshot = resolve_ref(table.metadata, options.ref);
  Census census = take_census(table, snapshot, resources);
  Survey survey = make_survey(std::move(table), snapshot, std::move(census), options);
  survey_surroundings(survey, resources);
  survey_bounds(survey, resources.workers);
  survey.metadata_log_bytes = metadata_log_bytes(survey.table, resources);
  survey.last_upsert = find_last_upsert(survey.table, survey.snapshot(), newest_counted_upsert(survey));
  if (const auto& keeper = survey.table.keeper)
    survey.upkeep = keeper->managed_upkeep(survey.table.name.id, survey.metadata());
  return survey;
}

}  // namespace icekeel
